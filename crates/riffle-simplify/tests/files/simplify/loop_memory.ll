; A loop that starts where a replaced one ended, and a value that the next iteration loads again.
; riffle opt -passes=loop-idiom -S
; expect: @two_fills
; expect: @llvm.memset
; expect: @llvm.memset
; expect: @running_total
; expect: phi i32
; riffle check
; call: two_fills([0; 6], 2, 3) -> void, %0 = [1, 1, 2, 2, 2, 0]
; call: running_total([1, 2, 3, 4], 4) -> void, %0 = [1, 3, 6, 10]
; call: signs_differ(-1, 5) -> 1
; call: signs_differ(-1, -5) -> 0

target triple = "aarch64-unknown-linux-gnu"

define void @two_fills(ptr %p, i64 %n, i64 %m) {
entry:
  br label %do.body

do.body:
  %p.addr.0 = phi ptr [ %p, %entry ], [ %incdec.ptr, %do.body ]
  %n.addr.0 = phi i64 [ %n, %entry ], [ %dec, %do.body ]
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %p.addr.0, i64 1
  store i8 1, ptr %p.addr.0, align 1
  %dec = add i64 %n.addr.0, -1
  %tobool.not = icmp eq i64 %dec, 0
  br i1 %tobool.not, label %do.body1, label %do.body

do.body1:
  %p.addr.1 = phi ptr [ %incdec.ptr2, %do.body1 ], [ %incdec.ptr, %do.body ]
  %m.addr.0 = phi i64 [ %dec4, %do.body1 ], [ %m, %do.body ]
  %incdec.ptr2 = getelementptr inbounds nuw i8, ptr %p.addr.1, i64 1
  store i8 2, ptr %p.addr.1, align 1
  %dec4 = add i64 %m.addr.0, -1
  %tobool5.not = icmp eq i64 %dec4, 0
  br i1 %tobool5.not, label %do.end6, label %do.body1

do.end6:
  ret void
}

define void @running_total(ptr %a, i64 %n) {
entry:
  %cmp6 = icmp ugt i64 %n, 1
  br i1 %cmp6, label %for.body.preheader, label %for.cond.cleanup

for.body.preheader:
  %load_initial = load i32, ptr %a, align 4
  br label %for.body

for.cond.cleanup:
  ret void

for.body:
  %store_forwarded = phi i32 [ %load_initial, %for.body.preheader ], [ %add, %for.body ]
  %i.07 = phi i64 [ 1, %for.body.preheader ], [ %inc, %for.body ]
  %0 = getelementptr i32, ptr %a, i64 %i.07
  %1 = load i32, ptr %0, align 4
  %add = add nsw i32 %1, %store_forwarded
  store i32 %add, ptr %0, align 4
  %inc = add nuw i64 %i.07, 1
  %exitcond.not = icmp eq i64 %inc, %n
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body
}

define i32 @signs_differ(i32 %a, i32 %b) {
  %x = icmp slt i32 %a, 0
  %y = icmp slt i32 %b, 0
  %differ = icmp ne i1 %x, %y
  %result = zext i1 %differ to i32
  ret i32 %result
}
