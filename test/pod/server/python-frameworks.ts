// One small site, written the way that each framework's own guide would write it.
import { NEEDS } from "./python-sites";

export const FRAMEWORKS = {
  flask: {
    ...NEEDS.flask,
    "handler.py": `
from flask import Flask, make_response, request
app = Flask(__name__)
@app.get("/items/<name>")
def item(name): return dict(name=name, tags=request.args.getlist("tag"), who=request.headers["x-who"])
@app.post("/mirror")
def mirror(): return request.get_data(), 201, {"x-type": request.content_type}
@app.get("/login")
def login():
    response = make_response("", 204)
    response.set_cookie("a", "1")
    response.set_cookie("b", "2")
    return response
@app.get("/fail")
def handle(): raise ValueError("planned")
@app.get("/list/")
def listing(): return [app.name]`,
  },

  fastapi: {
    "pyproject.toml": `[project]\nname = "site"\nversion = "1"\ndependencies = ["fastapi==0.120.0"]`,
    "handler.py": `
import asyncio
from contextlib import asynccontextmanager
from fastapi import FastAPI, Header, Query, Request, Response
from fastapi.responses import StreamingResponse
@asynccontextmanager
async def lifespan(app): yield {"loop": asyncio.get_running_loop()}
app = FastAPI(lifespan=lifespan)
@app.get("/items/{name}")
def item(name: str, tag: list[str] = Query(), x_who: str = Header()): return dict(name=name, tags=tag, who=x_who)
@app.post("/mirror")
async def mirror(request: Request):
    body = await request.body()
    return StreamingResponse(iter([body[:9], body[9:]]), 201, {"x-type": request.headers["content-type"]})
@app.get("/login", status_code=204)
def login(response: Response):
    response.set_cookie("a", "1")
    response.set_cookie("b", "2")
@app.get("/fail")
def handle(): raise ValueError("planned")
@app.get("/list/")
async def listing(request: Request): return [__name__] if request.state.loop is asyncio.get_running_loop() else []`,
  },
};
