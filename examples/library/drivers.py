import subprocess
import sys
from pathlib import Path

from trivet import Driver


class Local(Driver):
    def __init__(self, port):
        self.port, self.process = port, None

    @classmethod
    def check(cls):
        if not Path(__file__).with_name("product.py").exists():
            raise FileNotFoundError("product.py is missing")

    def start(self):
        self.process = subprocess.Popen([sys.executable, "product.py", str(self.port)])
        return f"http://127.0.0.1:{self.port}"

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()
