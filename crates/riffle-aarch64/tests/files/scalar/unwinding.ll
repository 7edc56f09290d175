; A forced unwind through C's personality runs a cleanup, which sees a value from before the call, and resumes.
; The stop function ends it with a `longjmp` once the outer frame is reached.
; call: unwind(20) -> 41

@seen = internal global i32 0
@exception = internal global [8 x i64] zeroinitializer, align 16
@jump = internal global [64 x i64] zeroinitializer, align 16

declare i32 @__gcc_personality_v0(...)
declare i32 @_Unwind_ForcedUnwind(ptr, ptr, ptr)
declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32) noreturn

define internal i32 @stop() uwtable {
entry:
  %seen = load volatile i32, ptr @seen
  %cleaned = icmp ne i32 %seen, 0
  br i1 %cleaned, label %leave, label %go.on
leave:
  call void @_longjmp(ptr @jump, i32 1)
  unreachable
go.on:
  ret i32 0
}

define internal void @guarded(i32 %x) noinline uwtable personality ptr @__gcc_personality_v0 {
entry:
  %doubled = shl i32 %x, 1
  %code = invoke i32 @_Unwind_ForcedUnwind(ptr @exception, ptr @stop, ptr null) to label %returned unwind label %pad
returned:
  ret void
pad:
  %caught = landingpad { ptr, i32 } cleanup
  store volatile i32 %doubled, ptr @seen
  resume { ptr, i32 } %caught
}

define i32 @unwind(i32 %x) uwtable {
entry:
  %jumped = call i32 @_setjmp(ptr @jump) returns_twice
  %first = icmp eq i32 %jumped, 0
  br i1 %first, label %call, label %exit
call:
  call void @guarded(i32 %x)
  br label %exit
exit:
  %seen = load volatile i32, ptr @seen
  %r = add i32 %seen, %jumped
  ret i32 %r
}
