; Installs Lullwork for one user, without asking for an administrator.
; HELPER names lullwork-setup-helper.exe, and FILES has bin, docs and the notices.
!include common.nsh
!include FileFunc.nsh
!include WinVer.nsh
!uninstfinalize '"${SIGN}" "%1"' = 0

!define APP "$INSTDIR\bin\lullwork-desktop.exe"
!define LINK_KEY "Software\Classes\lullwork"
; These are the helper's exit statuses when it has closed the app.
!define CLOSED_A_VISIBLE_APP 10
!define CLOSED_A_HIDDEN_APP 11

Name "Lullwork"
; The identity and the history are in $LOCALAPPDATA\Lullwork, which nothing here touches.
InstallDir "$LOCALAPPDATA\Programs\Lullwork"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" InstallLocation
Var closed

!define MUI_WELCOMEPAGE_TEXT "Lullwork lends your GPU to a language model's training while you are away.$\n$\nIt is installed \
  for you alone, and needs no administrator. If it is running, it is closed and started again. Your identity and history are kept."
!define MUI_FINISHPAGE_RUN "${APP}"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro RunHelper ACTION RESULT
  InitPluginsDir
  File "/oname=$PLUGINSDIR\lullwork-setup-helper.exe" "${HELPER}"
  ExecWait '"$PLUGINSDIR\lullwork-setup-helper.exe" ${ACTION} "$INSTDIR\bin"' ${RESULT}
!macroend

!macro StartAgain
  ${If} $closed = ${CLOSED_A_VISIBLE_APP}
    Exec '"${APP}"'
  ${ElseIf} $closed = ${CLOSED_A_HIDDEN_APP}
    Exec '"${APP}" --hidden'
  ${EndIf}
!macroend

; The file of a program that runs cannot be opened for writing.
!macro WaitFor PROGRAM
  ${DoWhile} ${FileExists} "$INSTDIR\bin\${PROGRAM}.exe"
    ClearErrors
    FileOpen $0 "$INSTDIR\bin\${PROGRAM}.exe" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL "${PROGRAM}.exe is still running. Stop it, and then choose Retry." /SD IDCANCEL IDRETRY`
      !insertmacro StartAgain
      SetErrorLevel 2
      Quit
    ${EndIf}
  ${Loop}
!macroend

; A command in a terminal, such as a server, is never stopped, because nothing could start it again.
; Only Lullwork's own folders are removed, since /D= can name one that holds other things too.
!macro RemovePrograms
  !insertmacro RunHelper close $closed
  !insertmacro WaitFor lullwork-desktop
  !insertmacro WaitFor lullwork
  ${If} ${FileExists} "$INSTDIR\bin\lullwork.exe"
    RMDir /r "$INSTDIR\bin"
    RMDir /r "$INSTDIR\docs"
  ${EndIf}
!macroend

Function .onInit
  ; The programs need its UTF-8 code page.
  ${IfNot} ${AtLeastBuild} 18362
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
  WriteRegStr HKCU "${UNINSTALL_KEY}" Publisher "Lullwork"
  WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "${APP}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
  ${GetSize} "$INSTDIR" "/S=0K" $0 $1 $2
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" EstimatedSize $0

  !insertmacro RunHelper add-to-path $0
  ${If} $0 != 0
    MessageBox MB_ICONEXCLAMATION "Lullwork is installed, but its commands could not be added to your PATH." /SD IDOK
  ${EndIf}
  !insertmacro StartAgain
SectionEnd

Section Uninstall
  !insertmacro RemovePrograms
  !insertmacro RunHelper remove-from-path $0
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
