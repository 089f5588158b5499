import gc

import click


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some clients always pass it
def lsp() -> None:
    """Run the language server on stdio."""
    gc.disable()
    from ..lsp import serve

    gc.freeze()  # LSP's types last as long as we do, so no collection need look at them
    gc.enable()
    serve()
