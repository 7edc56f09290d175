; An inlined callee unwinds to its caller's handler, and what is then unused or unwritten goes.
; riffle compile -O1 --emit ir
; expect: @caller(
; expect: invoke void @work(i32 7)
; expect: landingpad
; expect: catch ptr null
; expect: call void @release()
; reject: @guarded
; reject: @setting
; reject: resume

@setting = internal global i32 7

declare void @work(i32)
declare void @release() nounwind
declare i32 @__gxx_personality_v0(...)

define internal void @guarded() personality ptr @__gxx_personality_v0 {
entry:
  %setting = load i32, ptr @setting
  invoke void @work(i32 %setting) to label %done unwind label %cleanup
done:
  call void @work(i32 0)
  ret void
cleanup:
  %exception = landingpad { ptr, i32 } cleanup
  call void @release()
  resume { ptr, i32 } %exception
}

define i32 @caller() personality ptr @__gxx_personality_v0 {
entry:
  invoke void @guarded() to label %again unwind label %caught
again:
  invoke void @guarded() to label %done unwind label %caught
done:
  ret i32 0
caught:
  %attempt = phi i32 [ 1, %entry ], [ 2, %again ]
  %exception = landingpad { ptr, i32 } catch ptr null
  ret i32 %attempt
}
