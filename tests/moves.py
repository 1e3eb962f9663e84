"""What people do around a task: work on trunk, commit without hooks, follow a way out."""

from harness import PLAN, PLAN_TEXT, TEST

LOGIN = {"src/login.py": "x = 1\n"}
LOGOUT = {"src/logout.py": "y = 1\n"}
WITHOUT_TASK_3 = PLAN_TEXT.partition("### Task 3")[0]
WIDENED = PLAN_TEXT.replace("`src/login.py`", "`src/login.py`, `other.py`")
DENY_SCOPE_ADD = {".sdd-hooks.toml": 'deny = ["scope-add"]\n'}


def unhooked(repo, files, message="chore: by hand", **env):
    """Commit the files without the hooks, and return the commit's short id."""
    repo.write(files)
    repo.git("add", "--", *files)
    repo.commit(message, "--no-verify", **env).ok()
    return repo.git("rev-parse", "--short=7", "HEAD")


def from_the_start(repo, files):
    """Have these files on trunk, before the branch has any commit of its own."""
    unhooked(repo, files)
    repo.git("branch", "-f", "main")


def on_trunk(repo, files):
    """Let trunk move on without the branch."""
    repo.git("switch", "-q", "main")
    unhooked(repo, files, "chore: on trunk")
    repo.git("switch", "-q", "-")


def revise_plan(repo, text):
    return unhooked(repo, {PLAN: text}, "docs: revise the plan")


def add_remote(repo, name, *refspecs):
    repo.git("init", "-q", "--bare", "--template=", f"../{name}.git")
    repo.git("remote", "add", name, f"../{name}.git")
    if refspecs:
        repo.git("push", "-q", "--no-verify", name, *refspecs)


def push(repo, *words):
    return repo.sh(["git", "push", "-q", *words])


def approve(repo):
    repo.sdd("review both --pass --as ana").ok()


def conclude(repo):
    """Skip what is left after the first task, and pass the final review."""
    repo.sdd("skip 2 3 --reason later").ok()
    repo.sdd("advance").ok()
    repo.sdd("review final --pass --as cy").ok()


def follow(repo, step):
    return repo.follow(step.replace("<the message>", "feat: work").replace("<branch>", "topic"))


def notices(repo, flags=""):
    """Less the one that every run of TEST earns: it is the detected command, but for `-S`."""
    found = repo.sdd(f"verify --json {flags}").ok().json["notices"]
    return [each for each in found if not each.endswith(f"project's `python3 {TEST[10:]}`")]


def statuses(repo):
    return {task["title"]: task["status"] for task in repo.tasks().values()}


def current_branch(repo):
    return repo.git("branch", "--show-current")
