"""The viewer in a browser, as a user handles it."""
import base64
import io
import os
import shutil
import subprocess

import numpy as np
from PIL import Image
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from harness.daemon import PATIENCE

DROP = """
const [name, text] = arguments, dataTransfer = new DataTransfer();
dataTransfer.items.add(new File([Uint8Array.from(atob(text), c => c.charCodeAt(0))], name));
document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
"""
IDLE = """
return document.getElementById('busy').hidden &&
  document.getElementById('canvas').ariaBusy != 'true';
"""


def start_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update",
                 "disable-dev-shm-usage", *(["no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service("chromedriver"), options=options)


class Page:
    def __init__(self, browser, daemon, size=(900, 760)):
        self.browser, self.daemon = browser, daemon
        self.resize(*size)
        browser.get(daemon.url)

    def resize(self, width, height):
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.find(selector).text

    def facts(self, selector):
        lines = self.text(selector).splitlines()
        return dict(zip(lines[::2], lines[1::2]))

    def wait(self, condition):
        return WebDriverWait(self.browser, PATIENCE, 0.03).until(lambda _: condition())

    def settle(self):
        """Waits until no request is running and the picture is sharp."""
        self.wait(lambda: self.browser.execute_script(IDLE))

    def start_drop(self, name, content):
        self.browser.execute_script(DROP, name, base64.b64encode(content).decode())

    def drop(self, name, content):
        self.start_drop(name, content)
        self.settle()

    def click(self, selector):
        self.find(selector).click()
        self.settle()

    def press(self, selector, *keys):
        self.find(selector).send_keys(*keys)
        self.settle()

    def slide(self, form, name, steps):
        """Moves a slider that many steps from its left end."""
        self.press(f"#{form} [name={name}]", Keys.HOME, Keys.RIGHT * steps)

    def point(self, x=0, y=0):
        """Moves the mouse to that many pixels from the middle of the picture."""
        return ActionChains(self.browser, duration=0).move_to_element_with_offset(
            self.find("#canvas"), x, y)

    def pick(self, x=0, y=0):
        self.point(x, y).click().perform()
        self.settle()

    def pixels(self):
        """The picture as RGBA, at the size at which it is shown."""
        canvas = self.find("#canvas")
        url = self.browser.execute_script("return arguments[0].toDataURL()", canvas)
        image = Image.open(io.BytesIO(base64.b64decode(url.split(",")[1])))
        return np.asarray(image.resize((canvas.size["width"], canvas.size["height"]), 0), int)

    def run_command(self, folder, **variables):
        """Runs the curl line that is shown, and returns what it prints."""
        return subprocess.run(self.text("#curl"), shell=True, cwd=folder, capture_output=True,
                              check=True, env={**os.environ, **variables}).stdout
