from pmutui.cli.main import main

raise SystemExit(main())
