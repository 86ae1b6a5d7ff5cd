"""Which variables a command line may show, set and pass on to programs."""

import os
import re

from signoff.readers.shell.values import Value

SHOWS_ALL = "Show the environment, which may hold credentials"
#: Variables that come from the environment and may be shown. Any other may hold a credential.
_PUBLIC = re.compile(
    r"_|HOME|PWD|OLDPWD|USER|LOGNAME|SHELL|PATH|\w+_(PATH|HOME|DIR|ROOT|VERSION)|PYTHONPATH|MANPATH|LANG|LC_\w+"
    r"|TERM|TZ|HOSTNAME|OSTYPE|TMPDIR|DISPLAY|EDITOR|VIRTUAL_ENV|NODE_ENV|CI|RANDOM|SECONDS|E?UID|PPID|LINENO|COLUMNS"
    r"|LINES|SHLVL|FILE|DIR"
)
_SECRET_NAME = re.compile(r"key|token|secret|pass|credential|auth|proxy", re.IGNORECASE)
#: These change how bash, dash or zsh behaves, are evaluated when they are set, or do not keep their value.
_SHELLS_OWN = re.compile(
    r"BASH\w*|COMP\w*|\w*HIST\w*|R?PS\d|\w*PROMPT\w*|IFS|ENV|\w*PATH|GLOB\w*|\w*IGNORE\w*|SHELL\w*|POSIX\w*|HOME"
    r"|(OLD)?PWD|TMOUT|TMP(DIR|PREFIX|SUFFIX)|S?RANDOM|\w*SECONDS|EPOCH\w+|OPT(IND|ARG|ERR)|LINENO|MAIL\w*|_|E?[UG]ID|PPID"
    r"|GROUPS|FUNC\w+|DIRSTACK\w*|PIPESTATUS|SHLVL|TIME(FMT|FORMAT)|TEXTDOMAIN\w*|LANG\w*|LC_\w+|COLUMNS|LINES|TERM\w*"
    r"|Z(SH|LE|DOT)\w*|\w*NULLCMD|USERNAME|ARG(C|V0)|STTY|ERRNO|TRY_\w+|KEYTIMEOUT|LISTMAX|LOGCHECK|TTY\w*|WATCH\w*"
    r"|(cd|f|man|mail|module_)?path|argv|(pipe)?status|options|(dis_)?([gs]?aliases|builtins|func\w+|reswords|patchars)"
    r"|commands|modules|parameters|(named|user)dirs|usergroups|hist(ory\w*|chars)|job(dirs|states|texts)|dirstack|signals"
    r"|prompt|psvar|watch|fignore|widgets|keymaps|term(cap|info)|zsh_\w+|zle_\w+"
)
#: Setting one of these reaches later programs wherever the shell has exported it.
_READ_BY_PROGRAMS = re.compile(
    r"(GIT|LD|DYLD|PIP|NPM|XDG|SSH|GREP|TAR|RIPGREP|AWK)_\w+|LESS\w*|\w*PAGER|\w+_(?i:proxy)"
)
#: These cannot change what a program loads or runs. Another encoding could change how a shell cuts up its text.
_HARMLESS_SETTING = re.compile(
    r"(LANG|LC_[A-Z]+)=(|POSIX|C|(C|[a-z]{2}_[A-Z]{2})\.(?i:utf-?8))|(COLUMNS|LINES)=[0-9]*|TZ=[\w/+:-]*"
    r"|(LANGUAGE|NO_COLOR|FORCE_COLOR|CLICOLOR|TERM|CI|DEBUG|VERBOSE|DEBIAN_FRONTEND|NODE_ENV|RUST_BACKTRACE|RUST_LOG"
    r"|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE|PYTHONHASHSEED|PYTHONUTF8|GIT_TERMINAL_PROMPT)=[\w:-]*|(GIT_)?PAGER=(cat)?",
    re.ASCII,
)


def may_be_secret(name: str) -> bool:
    is_own = name == name.lower() and name not in os.environ
    return bool(_SECRET_NAME.search(name)) or not (is_own or _PUBLIC.fullmatch(name))


def is_harmless_setting(name: str, value: Value) -> bool:
    """Whether it may be put in a program's environment."""
    return isinstance(value, str) and "=" not in name and bool(_HARMLESS_SETTING.fullmatch(f"{name}={value}"))


def is_private(name: str) -> bool:
    """Whether setting it changes nothing but what `$name` expands to."""
    if not re.fullmatch(r"[A-Za-z_]\w{0,200}", name, re.ASCII):
        return False
    return not (_SHELLS_OWN.fullmatch(name) or _READ_BY_PROGRAMS.fullmatch(name) or name in os.environ)
