; Small tables are looked up in registers. One behind a pointer is read only as far as the indices reach.
; riffle compile --cpu neoverse-n1 -o -
; expect: digits:
; expect: tbl
; expect: levels:
; expect: tbl
; expect: weights:
; expect: tbl
; expect: through_pointer:
; expect: umaxv
; expect: tbl
; expect: pairs:
; expect: tbl
; riffle check
; call: through_pointer([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], [0, 1, 2, 16, 17, 18, 0, 1, 2, 0, 1, 2, 0, 1, 2, 0, 33], [7, 8, 9], 17) -> void, %0 = [7, 8, 9, 7, 8, 9, 7, 8, 9, 7, 8, 9, 7, 8, 9, 7, 8]

target triple = "aarch64-linux-gnu"

@hex = constant [16 x i8] c"0123456789abcdef"
@steps = constant [8 x i32] [i32 -100, i32 -30, i32 -9, i32 0, i32 4, i32 20, i32 70, i32 127]
@changing = global [8 x i16] [i16 1, i16 300, i16 -7, i16 9000, i16 5, i16 -600, i16 77, i16 8]

define void @digits(ptr %out, ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i8, ptr %in, i64 %i
  %x = load i8, ptr %x.at
  %low = and i8 %x, 15
  %index = zext i8 %low to i64
  %at = getelementptr inbounds i8, ptr @hex, i64 %index
  %entry.value = load i8, ptr %at
  %to = getelementptr inbounds i8, ptr %out, i64 %i
  store i8 %entry.value, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @levels(ptr noalias %out, ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i8, ptr %in, i64 %i
  %x = load i8, ptr %x.at
  %low = and i8 %x, 7
  %index = zext i8 %low to i64
  %at = getelementptr inbounds i32, ptr @steps, i64 %index
  %entry.value = load i32, ptr %at
  %to = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %entry.value, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @weights(ptr %out, ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i8, ptr %in, i64 %i
  %x = load i8, ptr %x.at
  %low = and i8 %x, 7
  %index = zext i8 %low to i64
  %at = getelementptr inbounds i16, ptr @changing, i64 %index
  %entry.value = load i16, ptr %at
  %to = getelementptr inbounds i16, ptr %out, i64 %i
  store i16 %entry.value, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @through_pointer(ptr %out, ptr %in, ptr %table, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i8, ptr %in, i64 %i
  %x = load i8, ptr %x.at
  %low = and i8 %x, 15
  %index = zext i8 %low to i64
  %at = getelementptr inbounds i8, ptr %table, i64 %index
  %entry.value = load i8, ptr %at
  %to = getelementptr inbounds i8, ptr %out, i64 %i
  store i8 %entry.value, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @pairs(ptr noalias %out, ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i8, ptr %in, i64 %i
  %x = load i8, ptr %x.at
  %a = icmp eq i8 %x, 65
  %c = icmp eq i8 %x, 67
  %g = icmp eq i8 %x, 71
  %first = select i1 %a, i8 84, i8 78
  %second = select i1 %c, i8 71, i8 %first
  %third = select i1 %g, i8 67, i8 %second
  %to = getelementptr inbounds i8, ptr %out, i64 %i
  store i8 %third, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
