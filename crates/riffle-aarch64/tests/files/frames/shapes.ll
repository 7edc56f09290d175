; Each kind of frame, by its code.
; riffle llc -mcpu=neoverse-n1
; expect: leaf:
; expect: early_exit:
; expect: cbz w0
; expect: stp x30, x19, [sp, #-16]!
; expect: .cfi_offset
; expect: bl work
; expect: ldp x30, x19, [sp], #16
; expect: small_locals:
; expect: stp x29, x30, [sp, #-48]!
; expect: mov x29, sp
; expect: ldp x29, x30, [sp], #48
; expect: signed:
; expect: paciasp
; expect: autiasp
; expect: protected_leaf:
; expect: bti c
; expect: protected_jump:
; expect: br x16
; expect: probed:
; expect: sub sp, sp, #1, lsl #12
; expect: str xzr, [sp]

declare void @work(ptr)

define i32 @leaf(i32 %x) "frame-pointer"="non-leaf" {
  ret i32 %x
}

define i32 @early_exit(i32 %x) uwtable {
entry:
  %idle = icmp eq i32 %x, 0
  br i1 %idle, label %done, label %busy
busy:
  call void @work(ptr null)
  br label %done
done:
  ret i32 %x
}

define void @small_locals() "frame-pointer"="all" {
  %buffer = alloca [32 x i8]
  call void @work(ptr %buffer)
  ret void
}

define void @signed() "sign-return-address"="non-leaf" {
  call void @work(ptr null)
  call void @work(ptr null)
  ret void
}

define void @protected_leaf() "branch-target-enforcement" {
  ret void
}

define void @protected_jump(ptr %callee) "branch-target-enforcement" {
  tail call void %callee()
  ret void
}

define void @probed() "probe-stack"="inline-asm" {
  %buffer = alloca [10000 x i8]
  call void @work(ptr %buffer)
  ret void
}
