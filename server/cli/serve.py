import click


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some clients always pass it
def lsp() -> None:
    """Run the language server on stdio."""
    from ..lsp import serve

    serve()
