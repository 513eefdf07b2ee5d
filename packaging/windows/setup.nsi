; A per-user setup, which needs no administrator. installers/windows.py defines the names in capitals.
Target ${TARGET}
Name "gpudiag"
OutFile "${OUTPUT}"
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID zlib

!define KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\gpudiag"
InstallDir "$LOCALAPPDATA\Programs\gpudiag"
InstallDirRegKey HKCU "${KEY}" "InstallLocation"

VIProductVersion "${VERSION}.0"
VIAddVersionKey "ProductName" "gpudiag"
VIAddVersionKey "FileDescription" "gpudiag setup"
VIAddVersionKey "FileVersion" "${VERSION}"
VIAddVersionKey "LegalCopyright" "MIT licence"

!include LogicLib.nsh
!include MUI2.nsh
!define MUI_ICON "${TREE}/gpudiag.ico"
!define MUI_UNICON "${TREE}/gpudiag.ico"
!define MUI_FINISHPAGE_RUN "$INSTDIR\gpudiag-window.exe"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE "English"

; Windows will not let a running program's files go, and half an installation is worse than none.
!macro RequireClosed
  ${If} ${FileExists} "$INSTDIR\bin\${PYTHON_DLL}"
    ${Do}
      ClearErrors
      FileOpen $0 "$INSTDIR\bin\${PYTHON_DLL}" a
      ${IfNot} ${Errors}
        FileClose $0
        ${Break}
      ${EndIf}
      ${If} ${Cmd} `MessageBox MB_RETRYCANCEL "gpudiag is running. Close it, then retry." /SD IDCANCEL IDCANCEL`
        SetErrorLevel 2
        Quit
      ${EndIf}
    ${Loop}
  ${EndIf}
!macroend

Section
  !insertmacro RequireClosed
  ; A module left over from another version could still be imported.
  ${If} ${FileExists} "$INSTDIR\uninstall-gpudiag.exe"
    ExecWait '"$INSTDIR\uninstall-gpudiag.exe" /S _?=$INSTDIR'
  ${EndIf}
  SetOutPath "$INSTDIR"
  ClearErrors
  File /r "${TREE}/*"
  WriteUninstaller "$INSTDIR\uninstall-gpudiag.exe"
  ${If} ${Errors}
    SetErrorLevel 2
    Abort "gpudiag could not be written to $INSTDIR."
  ${EndIf}
  CreateShortcut "$SMPROGRAMS\gpudiag.lnk" "$INSTDIR\gpudiag-window.exe" "" "$INSTDIR\gpudiag.ico"
  WriteRegStr HKCU "${KEY}" "DisplayName" "gpudiag"
  WriteRegStr HKCU "${KEY}" "DisplayVersion" "${VERSION}"
  WriteRegStr HKCU "${KEY}" "DisplayIcon" "$INSTDIR\gpudiag.ico"
  WriteRegStr HKCU "${KEY}" "InstallLocation" "$INSTDIR"
  WriteRegStr HKCU "${KEY}" "UninstallString" '"$INSTDIR\uninstall-gpudiag.exe"'
  WriteRegStr HKCU "${KEY}" "QuietUninstallString" '"$INSTDIR\uninstall-gpudiag.exe" /S'
  WriteRegDWORD HKCU "${KEY}" "EstimatedSize" ${KILOBYTES}
  WriteRegDWORD HKCU "${KEY}" "NoModify" 1
  WriteRegDWORD HKCU "${KEY}" "NoRepair" 1
SectionEnd

Section "Uninstall"
  !insertmacro RequireClosed
  !include "${REMOVAL}"
  Delete "$INSTDIR\uninstall-gpudiag.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\gpudiag.lnk"
  DeleteRegKey HKCU "${KEY}"
SectionEnd
