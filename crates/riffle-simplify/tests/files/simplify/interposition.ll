; Under `-fsemantic-interposition`, the loader may replace what is not `dso_local`.
; riffle compile -O3 --emit ir -o -
; expect: @user
; expect: call i32 @replaceable()
; expect: call i32 @replaceable()
; reject: call i32 @own()

define i32 @replaceable() {
  ret i32 1
}

define dso_local i32 @own() {
  ret i32 2
}

define i32 @user() {
  %first = call i32 @replaceable()
  %unused = call i32 @replaceable()
  %second = call i32 @own()
  %sum = add i32 %first, %second
  ret i32 %sum
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
