"""The project as users get it: installed in a fresh environment, away from the checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

from nbx_widgets.demos import DEMOS
from tests.browser.driving import (
    STARTUP_MS,
    expect_data,
    expect_row,
    is_encrypted,
    jupyter,
    open_dashboard,
    open_data,
    open_demo,
    press,
    serving,
    upload,
)

pytestmark = pytest.mark.installed

ROOT = Path(__file__).parents[2]


def uv(*arguments):
    program = [shutil.which("uv")] if shutil.which("uv") else ["python3", "-m", "uv"]
    subprocess.run([*program, "--quiet", *arguments], cwd=ROOT, check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    uv("build", "--out-dir", folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel):
    """The folder of the environment's programs."""
    uv("venv", "--python", sys.executable, wheel.parent / "venv")
    uv("pip", "install", "--python", wheel.parent / "venv", wheel)
    lend_byte_code(wheel.parent / "venv")
    return wheel.parent / "venv" / "bin"


def lend_byte_code(environment):
    """Saves compiling the same files again. Python ignores it where a source differs or is gone."""
    ours = Path(sysconfig.get_path("purelib"))
    theirs = environment / ours.relative_to(sys.prefix)
    for compiled in ours.rglob("__pycache__/*.pyc"):
        folder = theirs / compiled.parent.relative_to(ours)
        # A wheel may bring its own, which uv links into both environments.
        if folder.parent.is_dir() and not (folder / compiled.name).exists():
            folder.mkdir(exist_ok=True)
            shutil.copy(compiled, folder)


def test_the_wheel_ships_its_types_and_licences(wheel):
    names = {Path(name).name for name in zipfile.ZipFile(wheel).namelist()}
    assert {"py.typed", "LICENSE", "LICENSES.md"} <= names


def test_the_wheel_serves_every_demo(installed, page, tmp_path):
    first, *others = reversed(DEMOS)
    with serving("--demo", first, nbx=installed / "nbx", cwd=tmp_path) as (_, url):
        open_dashboard(page, url)
        expect(page.locator(".nbx-title")).to_have_text(DEMOS[first].title)
        for demo in others:
            open_demo(page, demo)
            expect(page.locator(".nbx-title")).to_have_text(DEMOS[demo].title)


def test_a_git_url_installs_a_working_command(installed, tmp_path):
    """Only what is committed gets there, so a file that git ignores would be missing."""
    url = f"nbx_widgets @ git+{ROOT.as_uri()}"
    uv("pip", "install", "--python", installed.parent, "--reinstall-package=nbx_widgets", url)
    (origin,) = installed.parent.rglob("nbx_widgets-*/direct_url.json")
    assert json.loads(origin.read_text())["vcs_info"]["vcs"] == "git"
    command = (
        installed / "nbx",
        "explain",
        "--demo",
        "proteins",
        "--row",
        "b0697",
        "--format",
        "html",
    )
    page = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    assert "<h1>Inorganic ion transport and metabolism" in page


def test_what_binder_installs_gives_the_dashboard_and_the_tour(installed, page, tmp_path):
    """It follows the demos, as what it adds could hide a dependency that we lack."""
    requirements = "--reinstall-package=nbx_widgets", "-r", "binder/requirements.txt"
    uv("pip", "install", "--python", installed.parent, *requirements)
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    with jupyter(tmp_path, python=installed / "python") as url:
        elsewhere = []
        page.on("request", lambda r: r.url.startswith((url, "blob:")) or elsewhere.append(r.url))
        open_dashboard(page, f"{url}voila/render/notebooks/dashboard.ipynb")
        open_data(page)
        rows = f"{'win cash ' * 20},spam\n{'team lunch ' * 20},ham\n" * 30_000
        assert len(rows) > 11_000_000  # more than this server takes in one message
        upload(page, "Open your own file", "mail.csv", f"text,label\n{rows}".encode())
        press(page, "Explain this data")
        expect_data(page, "60,000 training rows")
        assert elsewhere == []

        page.goto(f"{url}lab/tree/notebooks/tour.ipynb")
        expect(page.get_by_text("| Idle")).to_be_visible(timeout=STARTUP_MS)
        expect(page.get_by_role("heading", name="A tour: five questions")).to_be_visible()
        page.goto("about:blank")


# It replaces packages in the environment, so it comes after the tests of the newest.
def test_the_oldest_jupyter_packages_that_it_allows_encrypt(installed, wheel, page):
    versions = "ipykernel==7.3.0", "jupyter-client==8.10.0"
    uv("pip", "install", "--python", installed.parent, wheel, *versions)
    with serving(nbx=installed / "nbx") as (process, url):
        open_dashboard(page, url)
        press(page, "Next row")
        expect_row(page, "b0698")
        assert is_encrypted(psutil.Process(process.pid))
