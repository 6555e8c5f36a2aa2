; Installs for one user, with no administrator's rights. windows.py defines the names in capitals.
; Histories and settings are in other folders, which neither installing nor uninstalling touches.

Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma
Name "${NAME}"
BrandingText "${NAME} ${VERSION}"
OutFile "${INSTALLER}"
InstallDir "$LOCALAPPDATA\Programs\${NAME}"

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh

!define APP "$INSTDIR\${NAME}.exe"
!define COMMAND_LINE "$INSTDIR\${COMMAND}.exe"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\${NAME}"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEFINISHPAGE_BITMAP "${PANEL}"
!define MUI_FINISHPAGE_RUN "${APP}"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "$(HistoryStays)"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE German
!insertmacro MUI_LANGUAGE Spanish

; The German and Spanish are machine-translated.
LangString HistoryStays ${LANG_ENGLISH} "Your folders and their history stay on this computer. New changes will no longer be saved."
LangString HistoryStays ${LANG_GERMAN} "Ihre Ordner und deren Verlauf bleiben auf diesem Computer. Neue Änderungen werden nicht mehr gespeichert."
LangString HistoryStays ${LANG_SPANISH} "Tus carpetas y su historial se quedan en este equipo. Los cambios nuevos ya no se guardarán."
LangString StillRunning ${LANG_ENGLISH} "${NAME} is running. Right-click its icon near the clock, choose Quit, then try again."
LangString StillRunning ${LANG_GERMAN} "${NAME} läuft noch. Klicken Sie mit der rechten Maustaste auf das Symbol neben der Uhr, wählen Sie Beenden und versuchen Sie es erneut."
LangString StillRunning ${LANG_SPANISH} "${NAME} sigue en marcha. Haz clic derecho en su icono junto al reloj, elige Salir y vuelve a intentarlo."

; A running program cannot be opened for writing. Ending it by force might interrupt a restore, so the user is asked.
!macro WaitUntilClosed PROGRAM
  ${DoWhile} ${FileExists} "${PROGRAM}"
    ClearErrors
    FileOpen $0 "${PROGRAM}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(StillRunning)" /SD IDCANCEL IDRETRY`
      Abort
    ${EndIf}
  ${Loop}
!macroend

; By name, so that nothing else in the folder goes.
!macro RemoveProgram
  !insertmacro WaitUntilClosed "${APP}"
  !insertmacro WaitUntilClosed "${COMMAND_LINE}"
  ${If} ${FileExists} "$INSTDIR\Uninstall.exe"
    RMDir /r "$INSTDIR\_internal"
  ${EndIf}
  Delete "${APP}"
  Delete "${COMMAND_LINE}"
!macroend

Section
  !insertmacro RemoveProgram ; an earlier version's files must not mix with these
  SetOutPath "$INSTDIR"
  WriteUninstaller "$INSTDIR\Uninstall.exe"
  File /r "${BUNDLE}\*"
  CreateShortcut "$SMPROGRAMS\${NAME}.lnk" "${APP}"

  WriteRegStr HKCU "${LISTING}" DisplayName "${NAME}"
  WriteRegStr HKCU "${LISTING}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${LISTING}" DisplayIcon "${APP}"
  WriteRegStr HKCU "${LISTING}" Publisher "${AUTHORS}"
  WriteRegStr HKCU "${LISTING}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${LISTING}" UninstallString '"$INSTDIR\Uninstall.exe"'
  WriteRegStr HKCU "${LISTING}" QuietUninstallString '"$INSTDIR\Uninstall.exe" /S'
  WriteRegDWORD HKCU "${LISTING}" NoModify 1
  WriteRegDWORD HKCU "${LISTING}" NoRepair 1
  ${GetSize} "$INSTDIR" "/S=0K" $0 $1 $2
  WriteRegDWORD HKCU "${LISTING}" EstimatedSize $0
SectionEnd

Section Uninstall
  !insertmacro RemoveProgram
  Delete "$INSTDIR\Uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\${NAME}.lnk"
  DeleteRegValue HKCU "Software\Microsoft\Windows\CurrentVersion\Run" "${NAME}" ; start at login
  DeleteRegKey HKCU "Software\Classes\*\shell\FolderTimeMachine" ; the right-click entry
  DeleteRegKey HKCU "Software\Classes\Directory\shell\FolderTimeMachine"
  DeleteRegKey HKCU "${LISTING}"
SectionEnd
