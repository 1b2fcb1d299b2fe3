"""A scratch system for the installer, and processes in it under throwaway uids.

Run as a script, it mounts what the unit lets the service see, in a mount namespace of its own, and enters the image.
"""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

USERS = {"ada": 61001, "bob": 61002}
SPECIFIERS = {"%E": "/etc", "%S": "/var/lib", "%C": "/var/cache"}
SYSTEM_FOLDERS = ("/usr", "/bin", "/lib", "/lib64", "/dev", "/proc", "/sys")


class Image:
    def __init__(self, root):
        self.root = root
        self.unit = root / "etc/systemd/system/livediar.service"
        for folder, mode in {"": 0o755, "etc": 0o755, "tmp": 0o1777}.items():
            (root / folder).mkdir(exist_ok=True)
            (root / folder).chmod(mode)
        accounts = [f"{name}:x:{uid}:{uid}::/home/{name}:/bin/sh\n" for name, uid in USERS.items()]
        (root / "etc/passwd").write_text("".join(accounts))
        (root / "etc/group").write_text("".join(f"{name}:x:{uid}:\n" for name, uid in USERS.items()))
        (root / "etc/login.defs").touch()
        for name, uid in USERS.items():
            (root / "home" / name).mkdir(0o700, parents=True)
            os.chown(root / "home" / name, uid, uid)

    def table(self, name):
        return {line.split(":")[0]: line.split(":") for line in (self.root / "etc" / name).read_text().splitlines()}

    def setting(self, name):
        lines = [line.partition("=")[2] for line in self.unit.read_text().splitlines() if line.startswith(f"{name}=")]
        text = " ".join(lines)
        for specifier, path in SPECIFIERS.items():
            text = text.replace(specifier, path)
        return shlex.split(text.replace("%%", "%"))

    def start(self, user, command, env=None, **options):
        uid, gid = map(int, self.table("passwd")[user][2:4])
        groups = [int(fields[2]) for fields in self.table("group").values() if user in fields[3].split(",")]
        env = {"HOME": self.table("passwd")[user][5], "HF_HUB_OFFLINE": "1", **(env or {})}
        plan = [str(self.root), self.setting("BindReadOnlyPaths"), uid, gid, groups, command, env]
        return subprocess.Popen(
            ["unshare", "--mount", "--propagation=private", sys.executable, __file__, json.dumps(plan)], **options
        )

    def start_service(self, env, **options):
        """As far as systemd's part can be played: the unit's account, folders, variables and command."""
        (user,) = self.setting("User")
        uid, gid = map(int, self.table("passwd")[user][2:4])
        for top, kind in {"var/lib": "State", "var/cache": "Cache", "run": "Runtime"}.items():
            folder = self.root / top / self.setting(f"{kind}Directory")[0]
            folder.mkdir(parents=True, exist_ok=True)
            folder.chmod(int((self.setting(f"{kind}DirectoryMode") or ["755"])[0], 8))
            os.chown(folder, uid, gid)
        variables = dict(pair.split("=", 1) for pair in self.setting("Environment"))
        python, *arguments = self.setting("ExecStart")
        env = variables | {"RUNTIME_DIRECTORY": "/run/livediar"} | env
        return self.start(user, [python.removeprefix(":"), *arguments], env, **options)


def _enter(root, code, uid, gid, groups, command, env):
    for folder in filter(os.path.exists, [*SYSTEM_FOLDERS, *code]):
        Path(root + folder).mkdir(parents=True, exist_ok=True)
        subprocess.run(["mount", "--rbind", "-o", "ro", folder, root + folder], check=True)
    os.chroot(root)
    os.chdir("/")
    os.setgroups(groups)
    os.setgid(gid)
    os.setuid(uid)
    os.execve(command[0], command, env)


if __name__ == "__main__":
    _enter(*json.loads(sys.argv[1]))
