; Rust's `l..=h`, `step_by(s)` and a filter into a slice, each with its checks.
; riffle compile --cpu neoverse-n1 --remarks
; expect: in `inclusive`: vectorized loop
; expect: in `stepped`: vectorized loop
; expect: in `filter`: vectorized loop
; riffle compile --target x86_64-unknown-linux-gnu --cpu x86-64-v3 --remarks
; expect: in `inclusive`: vectorized loop
; expect: in `stepped`: vectorized loop
; expect: in `filter`: vectorized loop
; riffle check --inputs 24
; call: inclusive([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39], 40, 2, 38) -> void, %0 = [0, 1, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8, 23, 22, 21, 20, 19, 18, 17, 16, 31, 30, 29, 28, 27, 26, 25, 24, 39, 38, 37, 36, 35, 34, 33, 39]
; call: stepped([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39], 40, 1) -> void, %0 = [0, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14, 17, 16, 19, 18, 21, 20, 23, 22, 25, 24, 27, 26, 29, 28, 31, 30, 33, 32, 35, 34, 37, 36, 39, 38]
; call: stepped([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39], 40, 3) -> void, %0 = [0, 1, 2, 2, 4, 5, 7, 7, 8, 8, 10, 11, 13, 13, 14, 14, 16, 17, 19, 19, 20, 20, 22, 23, 25, 25, 26, 26, 28, 29, 31, 31, 32, 32, 34, 35, 37, 37, 38, 38]
; call: filter([0; 40], 40, [-4, 3, -1, 6, 2, -2, 5, 1, -3, 4, 0, -4, 3, -1, 6, 2, -2, 5, 1, -3, 4, 0, -4, 3, -1, 6, 2, -2, 5, 1, -3, 4, 0, -4, 3, -1, 6, 2, -2, 5], 160) -> 22, %0 = [3, 6, 2, 5, 1, 4, 3, 6, 2, 5, 1, 4, 3, 6, 2, 5, 1, 4, 3, 6, 2, 5, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
; call: filter([0; 22], 22, [-4, 3, -1, 6, 2, -2, 5, 1, -3, 4, 0, -4, 3, -1, 6, 2, -2, 5, 1, -3, 4, 0, -4, 3, -1, 6, 2, -2, 5, 1, -3, 4, 0, -4, 3, -1, 6, 2, -2, 5], 160) -> 22, %0 = [3, 6, 2, 5, 1, 4, 3, 6, 2, 5, 1, 4, 3, 6, 2, 5, 1, 4, 3, 6, 2, 5]

target triple = "aarch64-unknown-linux-gnu"

define void @inclusive(ptr %a, i64 %length, i64 %l, i64 %h) {
entry:
  %is.empty = icmp ugt i64 %l, %h
  br i1 %is.empty, label %done, label %loop
loop:
  %i = phi i64 [ %l, %entry ], [ %i.next, %inside ]
  %is.inside = icmp ult i64 %i, %length
  br i1 %is.inside, label %inside, label %outside
inside:
  %is.last = icmp uge i64 %i, %h
  %steps = xor i1 %is.last, true
  %step = zext i1 %steps to i64
  %i.next = add nuw i64 %i, %step
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %y = xor i32 %x, 7
  store i32 %y, ptr %at
  %is.past = icmp ugt i64 %i.next, %h
  %ends = select i1 %is.last, i1 true, i1 %is.past
  br i1 %ends, label %done, label %loop
outside:
  call void @llvm.trap()
  unreachable
done:
  ret void
}

define void @stepped(ptr %a, i64 %length, i64 %s) {
entry:
  %end = getelementptr inbounds i32, ptr %a, i64 %length
  %end.address = ptrtoint ptr %end to i64
  %skipped = add i64 %s, -1
  br label %loop
loop:
  %last = phi ptr [ %a, %entry ], [ %at, %loop ]
  %at = getelementptr i32, ptr %last, i64 %s
  %rest = getelementptr inbounds i8, ptr %at, i64 4
  %x = load i32, ptr %at
  %y = xor i32 %x, 1
  store i32 %y, ptr %at
  %rest.address = ptrtoint ptr %rest to i64
  %bytes = sub nuw i64 %end.address, %rest.address
  %left = lshr exact i64 %bytes, 2
  %again = icmp ult i64 %skipped, %left
  br i1 %again, label %loop, label %done
done:
  ret void
}

define i64 @filter(ptr noalias %out, i64 %length, ptr noalias %a, i64 %bytes) {
entry:
  %end = getelementptr inbounds i8, ptr %a, i64 %bytes
  br label %loop
loop:
  %count = phi i64 [ 0, %entry ], [ %count.next, %latch ]
  %at = phi ptr [ %a, %entry ], [ %at.next, %latch ]
  %at.next = getelementptr inbounds nuw i8, ptr %at, i64 4
  %x = load i32, ptr %at
  %keeps = icmp sgt i32 %x, 0
  br i1 %keeps, label %check, label %latch
check:
  %is.inside = icmp ult i64 %count, %length
  br i1 %is.inside, label %inside, label %outside
inside:
  %to = getelementptr inbounds i32, ptr %out, i64 %count
  store i32 %x, ptr %to
  %more = add nuw nsw i64 %count, 1
  br label %latch
outside:
  call void @llvm.trap()
  unreachable
latch:
  %count.next = phi i64 [ %count, %loop ], [ %more, %inside ]
  %ends = icmp eq ptr %at.next, %end
  br i1 %ends, label %done, label %loop
done:
  ret i64 %count.next
}

declare void @llvm.trap()
