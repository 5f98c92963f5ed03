/** The program around a Python handler; `HandlerProcess` describes what it speaks. Its argument is the libraries' folder. */
export const pythonHost = String.raw`
import importlib, json, os, site, sys, threading, types

for libraries in sys.argv[1:]:
    site.addsitedir(libraries)
site.setquit()
sys.path.insert(0, os.getcwd())

os.set_inheritable(3, False)
requests, replies, sending = open(3, "rb", closefd=False), open(3, "wb", closefd=False), threading.Lock()


def send(message):
    line = json.dumps(message, allow_nan=False).encode() + b"\n"
    with sending:
        replies.write(line)
        replies.flush()


def serve(request):
    try:
        value = handler(request["event"])
        if isinstance(value, types.CoroutineType):
            value = importlib.import_module("asyncio").run(value)
        send({"id": request["id"], "value": value})
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
        send({"id": request["id"], "error": f"{type(error).__name__}: {error}"})


module, _, name = os.environ.get("SLESS_ENTRYPOINT", "handler.handle").rpartition(".")
handler = getattr(importlib.import_module(module.replace("/", ".")), name)
send({"id": 0})

for line in requests:
    threading.Thread(target=serve, args=(json.loads(line),), daemon=True).start()
os._exit(0)
`;
