name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  extras:
    name: Khronos' releases and licence texts
    runs-on: ubuntu-24.04
    env:
      GH_TOKEN: ${{ github.token }}
      GLSLANG: 16.6.0
      MOLTENVK: v1.4.2
    steps:
      - name: Download and check
        run: |
          gh release download "$GLSLANG" --repo KhronosGroup/glslang --pattern '*-windows-x86_64-release.zip' --output windows.zip
          gh release download "$GLSLANG" --repo KhronosGroup/glslang --pattern '*-macos-universal-release.tar.gz' --output macos.tar.gz
          gh release download "$MOLTENVK" --repo KhronosGroup/MoltenVK --pattern MoltenVK-macos.tar
          sha256sum --check <<SUMS
          82bf434e69b9bb4829de7e2b4bc2c5e7a7861e53d66cf75e5cc70f5f694a8d9b  windows.zip
          4f8c05f2888a73ed0b7b274bc524af9130e09ae94b43c0f3f9ed83cfae852834  macos.tar.gz
          f95765a6229cb7b915990a2890ce12ebe36a730b021545d3d52ae69ce4c4024e  MoltenVK-macos.tar
          SUMS
      - name: Lay out
        run: |
          mkdir -p extras/{windows,macos,licences/Khronos}
          unzip -j windows.zip bin/glslang.exe -d extras/windows
          tar -xf macos.tar.gz && cp bin/glslang extras/macos
          tar -xf MoltenVK-macos.tar && cp MoltenVK/MoltenVK/dynamic/dylib/macOS/libMoltenVK.dylib extras/macos
          raw() { gh api "repos/KhronosGroup/$1" --header 'Accept: application/vnd.github.raw'; }
          raw "glslang/contents/LICENSE.txt?ref=$GLSLANG" > extras/licences/Khronos/glslang.txt
          raw "MoltenVK/contents/LICENSE?ref=$MOLTENVK" > extras/licences/Khronos/MoltenVK.txt
          cp /usr/share/common-licenses/{GPL-3,LGPL-3} extras/licences
      - uses: actions/upload-artifact@v4
        with:
          name: extras
          path: extras

  linux:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - name: Build
        run: |
          packaging/system-packages run deb verify
          python packaging/build.py deb
          python packaging/build.py portable
      - name: Smoke-test
        run: |
          sudo apt-get install --yes ./dist/*.deb
          xvfb-run python packaging/verify.py installed /usr/bin/gpudiag /usr/lib/gpudiag/bin/python
          mkdir "$RUNNER_TEMP/portable"
          tar -xf dist/*.tar.xz --strip-components=1 -C "$RUNNER_TEMP/portable"
          xvfb-run python packaging/verify.py installed "$RUNNER_TEMP"/portable/{gpudiag,bin/python}
      - uses: actions/upload-artifact@v4
        with:
          name: dist-linux
          path: dist

  windows:
    needs: extras
    runs-on: windows-2025
    env:
      CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - uses: actions/download-artifact@v4
        with:
          name: extras
          path: build/extras
      - name: Build
        run: |
          choco install nsis --yes --no-progress
          PATH="$PATH:/c/Program Files (x86)/NSIS" python packaging/build.py windows --extras build/extras
      - name: Sign the setup
        if: env.CERTIFICATE != ''
        shell: pwsh
        env:
          PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
        run: |
          $certificate = [Security.Cryptography.X509Certificates.X509Certificate2]::new([Convert]::FromBase64String($env:CERTIFICATE), $env:PASSWORD)
          $signed = Set-AuthenticodeSignature dist/*-setup.exe $certificate -HashAlgorithm SHA256 -TimestampServer http://timestamp.digicert.com
          if ($signed.Status -ne 'Valid') { throw $signed.StatusMessage }
      - name: Smoke-test
        shell: pwsh
        run: |
          $PSNativeCommandUseErrorActionPreference = $true
          $folder = "$env:LOCALAPPDATA/Programs/gpudiag"
          Start-Process (Get-Item dist/*-setup.exe) /S -Wait
          python packaging/verify.py installed "$folder/gpudiag.exe" "$folder/bin/python.exe"
          Start-Process "$folder/uninstall-gpudiag.exe" /S -Wait
          if (Test-Path $folder) { throw "Uninstalling left $folder behind." }
          Expand-Archive (Get-Item dist/*.zip) $env:RUNNER_TEMP
          python packaging/verify.py installed "$env:RUNNER_TEMP/gpudiag/gpudiag.exe" "$env:RUNNER_TEMP/gpudiag/bin/python.exe"
      - uses: actions/upload-artifact@v4
        with:
          name: dist-windows
          path: dist

  macos:
    needs: extras
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    env:
      IDENTITY: ${{ secrets.MACOS_IDENTITY }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/tools
      - uses: actions/download-artifact@v4
        with:
          name: extras
          path: build/extras
      - name: Import the signing certificate
        if: env.IDENTITY != ''
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
        run: |
          keychain="$RUNNER_TEMP/signing.keychain-db"
          base64 --decode <<< "$CERTIFICATE" > "$RUNNER_TEMP/signing.p12"
          security create-keychain -p "$PASSWORD" "$keychain"
          security set-keychain-settings "$keychain"
          security unlock-keychain -p "$PASSWORD" "$keychain"
          security import "$RUNNER_TEMP/signing.p12" -k "$keychain" -P "$PASSWORD" -T /usr/bin/codesign
          security set-key-partition-list -S apple-tool:,apple: -k "$PASSWORD" "$keychain"
          security list-keychains -d user -s "$keychain"
      - name: Build
        run: python packaging/build.py macos --extras build/extras --identity "${IDENTITY:--}"
      - name: Notarise
        if: env.IDENTITY != ''
        env:
          APPLE_ID: ${{ secrets.APPLE_ID }}
          TEAM: ${{ secrets.APPLE_TEAM_ID }}
          PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
        run: |
          xcrun notarytool submit dist/*.dmg --apple-id "$APPLE_ID" --team-id "$TEAM" --password "$PASSWORD" --wait
          xcrun stapler staple dist/*.dmg
      - name: Smoke-test
        run: |
          hdiutil attach dist/*.dmg -mountpoint "$RUNNER_TEMP/volume"
          app="$RUNNER_TEMP/volume/gpudiag.app"
          codesign --verify "$app"
          "$app/Contents/MacOS/python" -c 'import vulkan'
          python packaging/verify.py installed "$app"/Contents/MacOS/{gpudiag,python}
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.runner }}
          path: dist

  publish:
    if: github.ref_type == 'tag'
    needs: [linux, windows, macos]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: dist-*
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          rm -- *.sha256 # signing came after these
          sha256sum -- gpudiag* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes gpudiag* SHA256SUMS
