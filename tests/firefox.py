"""A real Firefox, through Selenium, since Playwright needs a build of its own. Script errors are collected."""

import shutil

from selenium import webdriver
from selenium.webdriver.common.by import By

from tests.browser import CLOCK
from tests.server import until

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
GECKODRIVER = shutil.which("geckodriver")


class Firefox:
    def __init__(self):
        options = webdriver.FirefoxOptions()
        options.add_argument("-headless")
        options.binary_location, options.enable_bidi = FIREFOX, True
        self.driver, self.faults = webdriver.Firefox(options, webdriver.FirefoxService(GECKODRIVER)), []
        self.driver.script.pin(f"() => {CLOCK}")
        self.driver.script.add_javascript_error_handler(lambda error: self.faults.append(error.text))

    def open(self, url):
        self.driver.get(url)
        self.settle()

    def reload(self):
        self.driver.refresh()
        self.settle()

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.find(selector).text

    def keys(self, *keys):
        """Presses each key at leisure."""
        for key in keys:
            self.driver.execute_script("window.skew += 400")
            self.type(key)
            self.settle()

    def type(self, text):
        webdriver.ActionChains(self.driver).send_keys(text).perform()

    def click(self, selector):
        self.driver.execute_script("window.skew += 400")
        self.find(selector).click()
        self.settle()

    def settle(self):
        """Waits until no request is on its way."""
        until(lambda: self.driver.find_elements(By.CSS_SELECTOR, "#answer:not([aria-busy=true])"))

    def quit(self):
        self.driver.quit()
