"""A scripted server that behaves as Ollama 0.24 does."""

from .model import ScriptedModel


class ScriptedOllama(ScriptedModel):
    """It starts cold, tells its window only once the model is loaded, and cuts a long request silently."""

    def __init__(self, script=(), *, context_length=4096):
        pages = {"/api/ps": {"models": []}, "/api/show": {"capabilities": ["completion", "tools"]}}
        super().__init__(script, pages=pages)
        self.context_length = context_length
        self.cut = []
        """The requests that it cut."""

    def settings(self, provider="openai-compatible"):
        return {"provider": provider, "base_url": self.url, "model": "scripted"}

    def page(self, path):
        if path == "/api/generate":
            self._load()
            return {"done": True, "done_reason": "load"}
        return super().page(path)

    def counted(self, seen, tokens):
        self._load()
        if tokens > self.context_length:
            self.cut.append(seen)
        return min(tokens, self.context_length)

    def _load(self):
        loaded = {"name": "scripted:latest", "context_length": self.context_length}
        self.pages["/api/ps"] = {"models": [loaded]}
