import gc


def main() -> None:
    # At its usual pace the collector takes a third of the time of loading libraries and building long lists.
    gc.set_threshold(50_000)
    from railcast import cli

    cli.main()


if __name__ == "__main__":
    main()
