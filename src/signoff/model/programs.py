"""Programs that cannot be allowed by name, since the name does not say what they do."""

import re

#: These run whatever code or command their arguments or their input hold.
_RUNS_ANY_CODE = re.compile(
    r"(python|pypy|ipython|perl|ruby|irb|php|lua|luajit|node|nodejs|deno|bun|tsx|ts-node|julia|r|rscript|java|jshell"
    r"|groovy|scala|guile|racket|sbcl|ghci?|runghc|erl|elixir|iex|swift|osascript|tclsh|wish|expect|pwsh|powershell|cmd"
    r"|(ba|da|z|k|mk|c|tc|a|fi|xon|x)?sh|nu|busybox|eval|exec|source|\.|command|builtin|trap|alias"
    r"|sudo|doas|su|pkexec|runuser|sg|env|xargs|parallel|find|fd|timeout|time|nice|ionice|nohup|setsid|stdbuf|flock"
    r"|watch|entr|at|batch|crontab|chroot|nsenter|unshare|bwrap|systemd-run|taskset|strace|ltrace|gdb|lldb|script"
    r"|screen|tmux|ssh|[gmn]?awk|sed|g?vim?|nvim|ex|ed|emacs|open|xdg-open|npx|pnpx|bunx|uvx"
    r"|timeit|pdb|code|trace|cprofile|profile|runpy|asyncio|hyperfine|valgrind|perf|rsync"
    r"|psql|mysql|mariadb|sqlite|duckdb|mongo|mongosh|redis-cli)[\d.]*(\.exe)?"
)
#: These have a subcommand that does so. They can be allowed only together with another one.
_LAUNCHERS = frozenset(
    {"uv", "poetry", "pipenv", "pipx", "pdm", "hatch", "pixi", "conda", "mamba", "micromamba", "bundle", "npm", "pnpm"}
    | {"yarn", "direnv", "mise", "nix", "nix-shell", "docker", "podman", "kubectl", "git"}
)
#: One name covers everything that an account or a machine can do, in no particular folder.
_REACHES_ANYWHERE = frozenset(("aws", "gcloud", "gsutil", "az", "gh", "glab", "pkill", "killall"))
#: A subcommand that runs any program, as in `uv run` or `docker compose exec`.
_RUNNING = frozenset(("run", "exec", "eval", "x", "dlx", "shell", "ssh", "foreach", "debug"))


def is_script(program: str) -> bool:
    """Whether it names a file, as `./build.sh` and `python build.py` do. The file's content can change."""
    last = program.rpartition(" ")[2]
    return bool(re.search(r"/|\w\.[A-Za-z]+$", last)) and not runs_any_code(last)


def runs_any_code(program: str) -> bool:
    """For an entry of a reader's `programs`."""
    words = program.casefold().split() or [""]
    name = words[0].rpartition("/")[2]
    if len(words) == 1:
        return bool(_RUNS_ANY_CODE.fullmatch(name)) or name in _LAUNCHERS
    launches_one = words[-2] in _RUNNING and runs_any_code(words[-1])
    return bool(_RUNS_ANY_CODE.fullmatch(name)) or words[-1] in _RUNNING or launches_one


def can_be_allowed_by_name(program: str) -> bool:
    is_plain = re.fullmatch(r"\w[\w.+:@-]*( \w[\w.+:@-]*)*", program, re.ASCII)
    return bool(is_plain) and not is_script(program) and not runs_any_code(program) and program not in _REACHES_ANYWHERE
