name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15, macos-15-intel]
        python: ["3.11", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Lint, and check the pins
        if: runner.os == 'Linux' && matrix.python == '3.11'
        run: |
          python packaging/run.py lint
          python packaging/run.py pins
      - name: Test
        run: python packaging/run.py test
      - name: Install LibreOffice
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends libreoffice-writer libreoffice-calc libreoffice-impress
      - name: Slow tests
        run: python packaging/run.py test --slow
      - name: Install from a wheel and from git
        run: python packaging/check_install.py

  build:
    strategy:
      fail-fast: false
      matrix:
        # A package runs on the Linux that built it and on later ones, so that is the oldest on offer.
        os: [ubuntu-24.04, windows-2025, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install the tools that check the package
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes debootstrap debian-archive-keyring xvfb openbox xdotool xclip imagemagick
      - name: Install NSIS
        if: runner.os == 'Windows'
        run: choco install nsis --yes --no-progress
      - name: Build
        run: python packaging/build.py
      - name: Use the package on a new Debian
        if: runner.os == 'Linux'
        run: sudo "$(command -v python)" packaging/check_deb.py dist/*.deb
      - name: Install, try and uninstall
        if: runner.os == 'Windows'
        shell: pwsh
        working-directory: packaging
        run: |
          $installed = "$env:LOCALAPPDATA\Programs\Folder Time Machine"
          Start-Process -Wait (Get-Item ..\dist\*-setup.exe).FullName /S
          ..\build\environment\Scripts\python -m desktop.trial "$installed\timemachine.exe"
          if ($LASTEXITCODE) { exit 1 }
          Start-Process -Wait "$installed\Uninstall.exe" /S
          if (Test-Path "$installed\_internal") { throw "Uninstalling left the program behind." }
      - name: Try the app in the disk image
        if: runner.os == 'macOS'
        working-directory: packaging
        run: |
          hdiutil attach -readonly -nobrowse -mountpoint "$RUNNER_TEMP/image" ../dist/*.dmg
          app="$RUNNER_TEMP/image/Folder Time Machine.app"
          codesign --verify --deep "$app"
          ../build/environment/bin/python -m desktop.trial "$app/Contents/MacOS/timemachine"
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: timemachine-${{ runner.os }}-${{ runner.arch }}
          path: dist/
