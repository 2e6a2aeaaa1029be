from playwright.sync_api import expect

WORKFLOW = """
on: push
jobs:
  boil:
    runs-on: example
    steps:
      - name: Boil the kettle
        run: echo The kettle has boiled
"""


def test_a_member_opens_an_issue(page, repository):
    page.goto(f"{repository.url}/issues")
    page.get_by_role("link", name="New Issue").click()
    page.get_by_placeholder("Title").fill("The kettle is cold")
    page.get_by_placeholder("Leave a comment").fill("Since Tuesday.")
    page.get_by_role("button", name="Create Issue").click()

    expect(page.get_by_role("heading", name="The kettle is cold").first).to_be_visible()
    [issue] = repository.issues()
    assert (issue.title, issue.body) == ("The kettle is cold", "Since Tuesday.")


def test_a_member_labels_an_issue(page, repository, keys):
    page.goto(repository.open_issue("The kettle is cold").url)
    page.get_by_text("Labels", exact=True).click()
    page.get_by_role("listbox").get_by_role("link", name=keys.label).click()
    page.get_by_role("heading", name="The kettle is cold").first.click()  # closing the menu saves

    expect(page.get_by_text(f"added the {keys.label} label")).to_be_visible()
    assert [issue.labels for issue in repository.issues()] == [[keys.label]]


def test_a_member_edits_a_file(page, repository):
    repository.commit_file("notes.txt", "tea", "Add notes")
    page.goto(repository.file_url("notes.txt"))
    page.get_by_role("link", name="Edit File").click()
    page.locator(".monaco-editor .view-line").click()
    page.keyboard.press("End")
    page.keyboard.insert_text(" and toast")
    page.get_by_placeholder("Update notes.txt").fill("Add toast")
    page.get_by_role("button", name="Commit Changes").click()

    expect(page.get_by_role("cell", name="tea and toast")).to_be_visible()
    assert repository.read_file("notes.txt") == "tea and toast"
    assert [commit.message for commit in repository.commits()] == ["Add toast", "Add notes"]


def test_a_readme_has_its_diagram_drawn(page, repository):
    readme = "# Tea\n\n```mermaid\nflowchart LR\n  Kettle --> Teapot\n```\n"
    repository.commit_file("README.md", readme, "Add a README")
    page.goto(repository.url)

    diagram = page.frame_locator("#readme iframe").locator("svg")
    expect(diagram.locator(".node")).to_have_text(["Kettle", "Teapot"])
    expect(diagram).to_be_visible()


def test_a_commit_leads_to_its_workflow_run(page, repository):
    commit = repository.commit_file(".gitea/workflows/tea.yml", WORKFLOW, "Make tea")
    run = repository.ci.wait_for_run(commit=commit, timeout=30)
    page.goto(commit.url)
    page.locator("a:has(.commit-status)").click()

    expect(page).to_have_url(f"{run.url}/jobs/0")
    page.get_by_text("Boil the kettle").click()
    expect(page.get_by_text("The kettle has boiled")).to_be_visible()
