; Counters that move towards each other give a loop a count.
; riffle compile --cpu neoverse-n1 --remarks
; expect: in `turn_train`: vectorized loop
; expect: in `by_indices`: vectorized loop
; riffle check --inputs 12
; call: turn_train([1, 2, 3, 4, 5, 6, 7, 8, 9], 9) -> void, %0 = [9, 8, 7, 6, 5, 4, 3, 2, 1]
; call: by_indices([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11], 1, 10) -> void, %0 = [1, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2]

target triple = "aarch64-unknown-linux-gnu"

define void @turn_train(ptr %front, i64 %wagons) {
entry:
  %cmp213 = icmp ugt i64 %wagons, 1
  br i1 %cmp213, label %for.body.preheader, label %for.end
for.body.preheader:
  %add.ptr.idx = shl nuw nsw i64 %wagons, 1
  %0 = getelementptr i8, ptr %front, i64 %add.ptr.idx
  %back.012 = getelementptr i8, ptr %0, i64 -2
  br label %for.body
for.body:
  %back.015 = phi ptr [ %back.0, %for.body ], [ %back.012, %for.body.preheader ]
  %front.addr.014 = phi ptr [ %incdec.ptr, %for.body ], [ %front, %for.body.preheader ]
  %1 = load i16, ptr %front.addr.014, align 2
  %2 = load i16, ptr %back.015, align 2
  store i16 %2, ptr %front.addr.014, align 2
  store i16 %1, ptr %back.015, align 2
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %front.addr.014, i64 2
  %back.0 = getelementptr inbounds i8, ptr %back.015, i64 -2
  %cmp2 = icmp ult ptr %incdec.ptr, %back.0
  br i1 %cmp2, label %for.body, label %for.end
for.end:
  ret void
}

define void @by_indices(ptr %x, i64 %i, i64 %j) {
entry:
  %cmp13 = icmp slt i64 %i, %j
  br i1 %cmp13, label %for.body, label %for.end
for.body:
  %i.addr.015 = phi i64 [ %inc, %for.body ], [ %i, %entry ]
  %j.addr.014 = phi i64 [ %dec, %for.body ], [ %j, %entry ]
  %arrayidx = getelementptr inbounds i32, ptr %x, i64 %i.addr.015
  %0 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds i32, ptr %x, i64 %j.addr.014
  %1 = load i32, ptr %arrayidx1, align 4
  store i32 %1, ptr %arrayidx, align 4
  store i32 %0, ptr %arrayidx1, align 4
  %inc = add nsw i64 %i.addr.015, 1
  %dec = add nsw i64 %j.addr.014, -1
  %cmp = icmp slt i64 %inc, %dec
  br i1 %cmp, label %for.body, label %for.end
for.end:
  ret void
}
