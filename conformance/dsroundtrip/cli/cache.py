import click


@click.command()
@click.option("--clear", is_flag=True, help="Remove them. They are built again when they are next needed.")
def cache(clear: bool) -> int:
    """Show or clear the cached environments."""
    from dsroundtrip.core.files import cache_folder
    from dsroundtrip.runtime.environments import cache

    environments = cache.environments()
    if clear:
        cache.clear()
    else:
        for path, requirements in environments.items():
            click.echo(f"{path.name}  {requirements}")
    count = f"{len(environments)} {'environment' if len(environments) == 1 else 'environments'}"
    click.echo(f"Removed {count} from {cache_folder()}" if clear else f"{count} in {cache_folder()}")
    return 0
