; Installs Lullwork for one user, without asking for an administrator.
; makensis -DVERSION=1.2.3 -DFILES=FOLDER -DOUT=FILE lullwork.nsi, where FOLDER has bin, docs and the notices.
Unicode true
ManifestDPIAware true
RequestExecutionLevel user
; Not solid, which would unpack everything into a temporary file first.
SetCompressor lzma
SetCompressorDictSize 64

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh
!include x64.nsh

!define APP "$INSTDIR\bin\lullwork-desktop.exe"
!define WINDOWS_KEY "Software\Microsoft\Windows\CurrentVersion"
!define UNINSTALL_KEY "${WINDOWS_KEY}\Uninstall\Lullwork"
!define LINK_KEY "Software\Classes\lullwork"

Name "Lullwork"
OutFile "${OUT}"
; The identity and the history are in $LOCALAPPDATA\Lullwork, which nothing here touches.
InstallDir "$LOCALAPPDATA\Programs\Lullwork"
VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName "Lullwork"
VIAddVersionKey FileDescription "Lullwork's installer"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright "See THIRD-PARTY-NOTICES.txt"

!define MUI_ICON "lullwork.ico"
!define MUI_UNICON "lullwork.ico"
!define MUI_FINISHPAGE_RUN "${APP}"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; The file of a program that runs cannot be opened for writing.
!macro WaitFor PROGRAM
  ${DoWhile} ${FileExists} "$INSTDIR\bin\${PROGRAM}.exe"
    ClearErrors
    FileOpen $0 "$INSTDIR\bin\${PROGRAM}.exe" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL "Lullwork is running. Choose Quit in its tray icon's menu, and then Retry." /SD IDCANCEL IDRETRY`
      SetErrorLevel 2
      Quit
    ${EndIf}
  ${Loop}
!macroend

; Only Lullwork's own folders, since /D= can name one that holds other things too.
!macro RemovePrograms
  !insertmacro WaitFor lullwork-desktop
  !insertmacro WaitFor lullwork
  ${If} ${FileExists} "$INSTDIR\bin\lullwork.exe"
    RMDir /r "$INSTDIR\bin"
    RMDir /r "$INSTDIR\docs"
  ${EndIf}
!macroend

Function .onInit
  ; The programs need its UTF-8 code page.
  ${IfNot} ${RunningX64}
  ${OrIfNot} ${AtLeastBuild} 18362
    MessageBox MB_ICONSTOP "Lullwork needs a 64-bit Windows 10 of version 1903 or later, or Windows 11." /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

Section
  !insertmacro RemovePrograms
  SetOutPath "$INSTDIR"
  File /r "${FILES}/*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\Lullwork.lnk" "${APP}"

  WriteRegStr HKCU "${LINK_KEY}" "" "URL:Lullwork invite"
  WriteRegStr HKCU "${LINK_KEY}" "URL Protocol" ""
  WriteRegStr HKCU "${LINK_KEY}\DefaultIcon" "" '"${APP}",0'
  ; After "--", nothing in a link can become an option.
  WriteRegStr HKCU "${LINK_KEY}\shell\open\command" "" '"${APP}" -- "%1"'

  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName "Lullwork"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "${APP}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
  ${GetSize} "$INSTDIR" "/S=0K" $0 $1 $2
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" EstimatedSize $0
SectionEnd

Section Uninstall
  !insertmacro RemovePrograms
  Delete "$INSTDIR\README.md"
  Delete "$INSTDIR\CHANGELOG.md"
  Delete "$INSTDIR\CONTRIBUTING.md"
  Delete "$INSTDIR\THIRD-PARTY-NOTICES.txt"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\Lullwork.lnk"
  DeleteRegKey HKCU "${LINK_KEY}"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
  DeleteRegValue HKCU "${WINDOWS_KEY}\Run" Lullwork
  DeleteRegValue HKCU "${WINDOWS_KEY}\Explorer\StartupApproved\Run" Lullwork
SectionEnd
