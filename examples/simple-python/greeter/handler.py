def handle(event):
    if event["path"] == "/health":
        return {"healthy": True}
    return {"message": f"Hello, {event['query'].get('name', 'world')}!"}
