# Run by the python executable, of any version, to say how it can be embedded: one key=value on each line.
import os
import sys
import sysconfig

config = sysconfig.get_config_var
name = "libpython%s.so.1.0" % config("LDVERSION")
base = getattr(sys, "base_prefix", sys.prefix)
folders = [os.path.join(base, "lib"), os.path.join(base, "lib64"), config("LIBDIR") or base]
folders.append(os.path.join(folders[-1], config("MULTIARCH") or ""))
found = [path for path in (os.path.join(folder, name) for folder in folders) if os.path.exists(path)]

facts = {
    "version": "%d.%d.%d" % sys.version_info[:3],
    "executable": " ".join(str(ord(character)) for character in sys.executable),
    "library": found[0] if found else "",
    "library_name": name,
    "utf8": getattr(sys.flags, "utf8_mode", 0),
    "stable_abi": int(config("LDVERSION") is not None and not config("Py_GIL_DISABLED") and "PyPy" not in sys.version),
}
for fact in facts.items():
    print("hotbay.%s=%s" % fact)
