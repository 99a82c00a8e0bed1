"""Headless Chromium on local files, driven through its debugging pipe."""
import json
import os
import subprocess

FLAGS = [
    "--headless",
    "--no-sandbox",  # it cannot start as root otherwise
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--hide-scrollbars",
    "--remote-debugging-pipe",
]


class Browser:
    def __init__(self, profile):
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
            + [*FLAGS, f"--user-data-dir={profile}", "about:blank"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.unread = b""
        self.events = []
        self.session = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Page.enable")
        self.call("Network.enable")
        self.call("Emulation.setScriptExecutionDisabled", value=True)

    def close(self):
        self.process.stdin.close()
        self.process.wait(30)
        self.process.stdout.close()

    def receive(self):
        while b"\0" not in self.unread:
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has gone"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, **params):
        message = dict(id=1, method=method, params=params, **self.session)
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (answer := self.receive()):
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path, width=1000, scheme="light", media="screen"):
        """Returns the addresses that the page asked for."""
        size = dict(width=width, height=800, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setDeviceMetricsOverride", **size)
        preference = dict(name="prefers-color-scheme", value=scheme)
        self.call("Emulation.setEmulatedMedia", media=media, features=[preference])
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()
        return [sent["request"]["url"] for sent in self.seen("Network.requestWillBeSent")]

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def point_at(self, selector):
        x, y = self.value(
            f"{{const e = document.querySelector({json.dumps(selector)}); e.scrollIntoView();"
            "const r = e.getBoundingClientRect(); [r.x + r.width / 2, r.y + r.height / 2]}"
        )
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
