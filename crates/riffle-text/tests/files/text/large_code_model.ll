; riffle llc
; error: the module flag `Code Model`

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"Code Model", i32 4}
