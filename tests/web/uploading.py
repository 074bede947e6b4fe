"""The steps of an upload, over the API."""

import time


def parts(files):
    return [("files", pair) for pair in files.items()]


def begun(client, files, **choices):
    address = f"/api/uploads/{client.post('/api/uploads', json=choices).json()['id']}"
    assert client.post(f"{address}/files", files=parts(files)).is_success
    return address


def settled(client, address, step):
    assert client.post(f"{address}/{step}").status_code == 202
    while (state := client.get(address).json())["status"] in ("previewing", "adding"):
        time.sleep(0.05)
    return state


def added(client, files, **choices):
    state = settled(client, begun(client, files, **choices), "add")
    assert state["status"] == "done", state["error"]
    return state
