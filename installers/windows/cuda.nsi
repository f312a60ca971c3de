; Adds the CUDA trainer to an installed Lullwork of the same version. Removing or upgrading Lullwork removes it too.
!include common.nsh

Name "Lullwork's CUDA trainer"
!insertmacro MUI_PAGE_INSTFILES
!define MUI_FINISHPAGE_TEXT "Lullwork will train on your NVIDIA card with CUDA from its next start."
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_LANGUAGE English

Function .onInit
  ReadRegStr $INSTDIR HKCU "${UNINSTALL_KEY}" InstallLocation
  ReadRegStr $0 HKCU "${UNINSTALL_KEY}" DisplayVersion
  ${If} $0 != "${VERSION}"
    MessageBox MB_ICONSTOP "This trainer belongs to Lullwork ${VERSION}. Install that version of Lullwork first." /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

; The files get their final folder only once all of them are there, so the app never finds half a trainer.
Section
  SetOutPath "$INSTDIR\bin\cuda-partial"
  File /r "${FILES}/*"
  SetOutPath "$INSTDIR"
  RMDir /r "$INSTDIR\bin\cuda-${VERSION}"
  ClearErrors
  Rename "$INSTDIR\bin\cuda-partial" "$INSTDIR\bin\cuda-${VERSION}"
  ${If} ${Errors}
    RMDir /r "$INSTDIR\bin\cuda-partial"
    Abort "The CUDA trainer is in use. Quit Lullwork, and run this installer again."
  ${EndIf}
SectionEnd
