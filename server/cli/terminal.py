from ..core.ports import Approval, Frontend, Verdict


class Terminal(Frontend):
    def __init__(self, *, yes: bool, quiet: bool) -> None:
        self._yes, self._quiet = yes, quiet

    async def approve(self, request: Approval) -> Verdict:
        return Verdict(decision="once") if self._yes else await super().approve(request)
