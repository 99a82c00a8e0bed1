# Plain `make` only builds. The targets that say so first install what is missing.
JOBS := $(shell getconf _NPROCESSORS_ONLN)
# Tests wait more than they compute.
WORKERS ?= $(shell expr $(JOBS) + 1)
C_FILES = $(shell find src tests bench -name '*.[ch]')
# Debian's Python, which sees Debian's packages.
PYTHON ?= /usr/bin/python3
PREFIX ?= /usr/local
VERSION = $(shell sed -n "s/^  version: '\(.*\)',/\1/p" meson.build)
SANITIZE = -Db_sanitize=address,undefined -Db_lundef=false -Doptimization=1 \
	-Dc_args=-fno-sanitize-recover=all
# The analyser's default depth takes several times as long.
TIDY_FLAGS = -Wno-error -Wno-unknown-warning-option -fno-caret-diagnostics \
	-Xclang -analyzer-config -Xclang max-nodes=20000

.PHONY: all run test test-guest score sanitized lint format bench clean

all: build/build.ninja
	@ninja -C build ioverdict

build/build.ninja:
	@meson setup build || { echo "On Debian, 'scripts/install-packages build' installs what a build needs." >&2; exit 1; }

build-sanitize/build.ninja:
	meson setup build-sanitize $(SANITIZE) -Dwerror=true

.PHONY: mpi

# MPI may have been installed since the directory was set up.
build_mpi = { ninja -C $(1) -t query ioverdict-mpi || meson setup --reconfigure $(1); } >/dev/null 2>&1; \
	ninja -C $(1) ioverdict-mpi

mpi: build/build.ninja
	@command -v mpicc >/dev/null || scripts/install-packages mpi
	@$(call build_mpi,build)

.PHONY: install uninstall deb static dist

install: all
	@[ ! -e build/ioverdict-mpi ] || ninja -C build ioverdict-mpi
	scripts/install-files add "$(DESTDIR)$(PREFIX)"

uninstall:
	scripts/install-files remove "$(DESTDIR)$(PREFIX)"

deb:
	@scripts/install-packages build deb
	@$(MAKE) --no-print-directory all
	@scripts/make-deb $(VERSION)

build-static/build.ninja:
	meson setup build-static -Dprefer_static=true -Dc_link_args='-static -s'

static:
	@scripts/install-packages build
	@$(MAKE) --no-print-directory build-static/build.ninja
	@ninja -C build-static ioverdict
	@echo "Made build-static/ioverdict"

# Of the last commit.
dist:
	@mkdir -p build
	git archive --prefix=ioverdict-$(VERSION)/ -o build/ioverdict-$(VERSION).tar.gz HEAD

run:
	@scripts/install-packages build
	@$(MAKE) --no-print-directory all
	build/ioverdict run $(ARGS)

test:
	@scripts/install-packages build test ssh mpi
	@$(MAKE) --no-print-directory all sanitized
	meson test -C build-sanitize --print-errorlogs --no-suite calibration
	meson test -C build --verbose --suite calibration
	$(PYTHON) -m pytest -n $(WORKERS) $(ARGS)

.PHONY: fuzz

SECONDS_EACH ?= 30

build-fuzz/build.ninja:
	CC='ccache clang' meson setup build-fuzz -Db_sanitize=address,undefined -Db_lundef=false \
		-Doptimization=1 -Dc_args=-fsanitize=fuzzer-no-link

fuzz:
	@scripts/install-packages build fuzz
	@$(MAKE) --no-print-directory build-fuzz/build.ninja
	@ninja -C build-fuzz tests/fuzz/search
	@scripts/fuzz $(SECONDS_EACH) $(ARGS)

.PHONY: test-posix freebsd

build-posix/build.ninja:
	meson setup build-posix -Dplatform=posix -Dwerror=true -Doptimization=1 -Ddebug=false

test-posix:
	@scripts/install-packages build test ssh mpi
	@$(MAKE) --no-print-directory build-posix/build.ninja
	meson test -C build-posix --print-errorlogs --no-suite calibration
	@ninja -C build-posix ioverdict
	@! command -v mpicc >/dev/null || { $(call build_mpi,build-posix); }
	IOVERDICT_PLATFORM=posix $(PYTHON) -m pytest -n $(WORKERS) $(ARGS)

freebsd:
	@scripts/install-packages build
	@scripts/build-freebsd

test-guest:
	@scripts/install-packages build guest
	@$(MAKE) --no-print-directory all
	@ninja -C build guest-tools
	$(PYTHON) -m pytest -n $(JOBS) --dist loadfile -o 'python_files=check_*.py' tests/guest $(ARGS)

score:
	@scripts/install-packages build test guest
	@$(MAKE) --no-print-directory all
	$(PYTHON) -m pytest tests/guest/score_causes.py $(ARGS)

sanitized: build-sanitize/build.ninja
	@ninja -C build-sanitize
	@! command -v mpicc >/dev/null || { $(call build_mpi,build-sanitize); }

lint:
	@scripts/install-packages build test lint ssh mpi
	meson setup build-strict -Dwerror=true $(if $(wildcard build-strict/build.ninja),--reconfigure) >/dev/null
	ninja -C build-strict ioverdict
	@clang-format --dry-run --Werror $(C_FILES)
	@printf '%s\n' $(filter-out src/os/freebsd/%,$(filter %.c,$(C_FILES))) | xargs -P $(JOBS) -n 8 clang-tidy --quiet -p build-strict \
		$(addprefix --extra-arg=,$(TIDY_FLAGS))
	shellcheck .ci/run $(shell grep -rlE '^#!/bin/(ba)?sh' --exclude='*.py' --exclude='*.pyc' scripts tests)
	$(PYTHON) -m black -q -l 100 --check --diff bench tests
	$(PYTHON) -m flake8 bench tests
	$(PYTHON) -m mypy --strict bench

format:
	@clang-format -i $(C_FILES)
	@$(PYTHON) -m black -q -l 100 bench tests

bench:
	@scripts/install-packages build bench guest ssh mpi
	@$(MAKE) --no-print-directory all mpi
	$(PYTHON) -m bench $(ARGS)

clean:
	rm -rf build build-sanitize build-strict build-static build-posix build-freebsd build-fuzz
