import subprocess

_SETTINGS = ("user.name=Test", "user.email=test@example.com", "commit.gpgsign=false")


def git(folder, *words):
    """Run git so that it can commit, whatever the machine's own settings."""
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    done = subprocess.run(["git", *settings, *words], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
