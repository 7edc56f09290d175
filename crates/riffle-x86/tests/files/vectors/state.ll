; What programs ask and do before and after their vector code.
; riffle llc -mcpu=x86-64-v3
; expect: xgetbv
; expect: emms
target triple = "x86_64-unknown-linux-gnu"

define i64 @enabled_state() {
  %mask = call i64 @llvm.x86.xgetbv(i32 0)
  call void @llvm.x86.mmx.emms()
  ret i64 %mask
}
