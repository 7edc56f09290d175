; Transposes whose sizes and pitches are known only at run time. Where rows of the result overlap, the last write wins.
; riffle compile --cpu neoverse-n1 --remarks
; expect: in `bytes`: vectorized outer loop, in tiles of 8 by 8
; expect: in `bytes_by_columns`: vectorized outer loop, in tiles of 8 by 8
; expect: in `halves`: vectorized outer loop, in tiles of 8 by 8
; expect: in `words`: vectorized outer loop, in tiles of 4 by 4
; riffle compile --target x86_64-unknown-linux-gnu --cpu x86-64-v3 --remarks
; expect: in `bytes`: vectorized outer loop, in tiles of 8 by 8
; expect: in `bytes_by_columns`: vectorized outer loop, in tiles of 8 by 8
; expect: in `halves`: vectorized outer loop, in tiles of 8 by 8
; expect: in `words`: vectorized outer loop, in tiles of 4 by 4
; riffle check --inputs 3
; call: bytes([0; 99], [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69, 70, 71, 72, 73, 74, 75, 76, 77, 78, 79, 80, 81, 82, 83, 84, 85, 86, 87, 88, 89, 90], 10, 9, 10, 10) -> void, %0 = [1, 11, 21, 31, 41, 51, 61, 71, 81, 0, 2, 12, 22, 32, 42, 52, 62, 72, 82, 0, 3, 13, 23, 33, 43, 53, 63, 73, 83, 0, 4, 14, 24, 34, 44, 54, 64, 74, 84, 0, 5, 15, 25, 35, 45, 55, 65, 75, 85, 0, 6, 16, 26, 36, 46, 56, 66, 76, 86, 0, 7, 17, 27, 37, 47, 57, 67, 77, 87, 0, 8, 18, 28, 38, 48, 58, 68, 78, 88, 0, 9, 19, 29, 39, 49, 59, 69, 79, 89, 0, 10, 20, 30, 40, 50, 60, 70, 80, 90]
; call: bytes([0; 64], [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69, 70, 71, 72], 9, 8, 7, 9) -> void, %0 = [1, 10, 19, 28, 37, 46, 55, 64, 11, 20, 29, 38, 47, 56, 65, 12, 21, 30, 39, 48, 57, 66, 13, 22, 31, 40, 49, 58, 67, 14, 23, 32, 41, 50, 59, 68, 15, 24, 33, 42, 51, 60, 69, 16, 25, 34, 43, 52, 61, 70, 17, 26, 35, 44, 53, 62, 71, 18, 27, 36, 45, 54, 63, 72]
; call: bytes_by_columns([0; 99], [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69, 70, 71, 72, 73, 74, 75, 76, 77, 78, 79, 80, 81, 82, 83, 84, 85, 86, 87, 88, 89, 90], 10, 9, 10, 10) -> void, %0 = [1, 11, 21, 31, 41, 51, 61, 71, 81, 0, 2, 12, 22, 32, 42, 52, 62, 72, 82, 0, 3, 13, 23, 33, 43, 53, 63, 73, 83, 0, 4, 14, 24, 34, 44, 54, 64, 74, 84, 0, 5, 15, 25, 35, 45, 55, 65, 75, 85, 0, 6, 16, 26, 36, 46, 56, 66, 76, 86, 0, 7, 17, 27, 37, 47, 57, 67, 77, 87, 0, 8, 18, 28, 38, 48, 58, 68, 78, 88, 0, 9, 19, 29, 39, 49, 59, 69, 79, 89, 0, 10, 20, 30, 40, 50, 60, 70, 80, 90]
; call: bytes_by_columns([0; 64], [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69, 70, 71, 72], 9, 8, 7, 9) -> void, %0 = [1, 10, 19, 28, 37, 46, 55, 2, 11, 20, 29, 38, 47, 56, 3, 12, 21, 30, 39, 48, 57, 4, 13, 22, 31, 40, 49, 58, 5, 14, 23, 32, 41, 50, 59, 6, 15, 24, 33, 42, 51, 60, 7, 16, 25, 34, 43, 52, 61, 8, 17, 26, 35, 44, 53, 62, 9, 18, 27, 36, 45, 54, 63, 72]
; call: halves([0; 99], [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69, 70, 71, 72, 73, 74, 75, 76, 77, 78, 79, 80, 81, 82, 83, 84, 85, 86, 87, 88, 89, 90], 10, 9, 10, 10) -> void, %0 = [1, 11, 21, 31, 41, 51, 61, 71, 81, 0, 2, 12, 22, 32, 42, 52, 62, 72, 82, 0, 3, 13, 23, 33, 43, 53, 63, 73, 83, 0, 4, 14, 24, 34, 44, 54, 64, 74, 84, 0, 5, 15, 25, 35, 45, 55, 65, 75, 85, 0, 6, 16, 26, 36, 46, 56, 66, 76, 86, 0, 7, 17, 27, 37, 47, 57, 67, 77, 87, 0, 8, 18, 28, 38, 48, 58, 68, 78, 88, 0, 9, 19, 29, 39, 49, 59, 69, 79, 89, 0, 10, 20, 30, 40, 50, 60, 70, 80, 90]
; call: halves([0; 64], [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68, 69, 70, 71, 72], 9, 8, 7, 9) -> void, %0 = [1, 10, 19, 28, 37, 46, 55, 2, 11, 20, 29, 38, 47, 56, 3, 12, 21, 30, 39, 48, 57, 4, 13, 22, 31, 40, 49, 58, 5, 14, 23, 32, 41, 50, 59, 6, 15, 24, 33, 42, 51, 60, 7, 16, 25, 34, 43, 52, 61, 8, 17, 26, 35, 44, 53, 62, 9, 18, 27, 36, 45, 54, 63, 72]
; call: words([0; 35], [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30], 6, 5, 6, 6) -> void, %0 = [1, 7, 13, 19, 25, 0, 2, 8, 14, 20, 26, 0, 3, 9, 15, 21, 27, 0, 4, 10, 16, 22, 28, 0, 5, 11, 17, 23, 29, 0, 6, 12, 18, 24, 30]
; call: words([0; 16], [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20], 5, 4, 3, 5) -> void, %0 = [1, 6, 11, 16, 7, 12, 17, 8, 13, 18, 9, 14, 19, 10, 15, 20]

target triple = "aarch64-unknown-linux-gnu"

define void @bytes(ptr %d, ptr %s, i64 %w, i64 %h, i64 %dp, i64 %sp) {
entry:
  br label %outer
outer:
  %y = phi i64 [ 0, %entry ], [ %outer.next, %outer.end ]
  br label %inner
inner:
  %x = phi i64 [ 0, %outer ], [ %inner.next, %inner.end ]
  %from.row = mul i64 %y, %sp
  %from.index = add i64 %from.row, %x
  %from = getelementptr inbounds i8, ptr %s, i64 %from.index
  %to.row = mul i64 %x, %dp
  %to.index = add i64 %to.row, %y
  %to = getelementptr inbounds i8, ptr %d, i64 %to.index
  %v = load i8, ptr %from
  store i8 %v, ptr %to
  br label %inner.end
inner.end:
  %inner.next = add nuw nsw i64 %x, 1
  %inner.again = icmp slt i64 %inner.next, %w
  br i1 %inner.again, label %inner, label %outer.end
outer.end:
  %outer.next = add nuw nsw i64 %y, 1
  %outer.again = icmp slt i64 %outer.next, %h
  br i1 %outer.again, label %outer, label %done
done:
  ret void
}

define void @bytes_by_columns(ptr %d, ptr %s, i64 %w, i64 %h, i64 %dp, i64 %sp) {
entry:
  br label %outer
outer:
  %x = phi i64 [ 0, %entry ], [ %outer.next, %outer.end ]
  br label %inner
inner:
  %y = phi i64 [ 0, %outer ], [ %inner.next, %inner.end ]
  %from.row = mul i64 %y, %sp
  %from.index = add i64 %from.row, %x
  %from = getelementptr inbounds i8, ptr %s, i64 %from.index
  %to.row = mul i64 %x, %dp
  %to.index = add i64 %to.row, %y
  %to = getelementptr inbounds i8, ptr %d, i64 %to.index
  %v = load i8, ptr %from
  store i8 %v, ptr %to
  br label %inner.end
inner.end:
  %inner.next = add nuw nsw i64 %y, 1
  %inner.again = icmp slt i64 %inner.next, %h
  br i1 %inner.again, label %inner, label %outer.end
outer.end:
  %outer.next = add nuw nsw i64 %x, 1
  %outer.again = icmp slt i64 %outer.next, %w
  br i1 %outer.again, label %outer, label %done
done:
  ret void
}

define void @halves(ptr %d, ptr %s, i64 %w, i64 %h, i64 %dp, i64 %sp) {
entry:
  br label %outer
outer:
  %x = phi i64 [ 0, %entry ], [ %outer.next, %outer.end ]
  br label %inner
inner:
  %y = phi i64 [ 0, %outer ], [ %inner.next, %inner.end ]
  %from.row = mul i64 %y, %sp
  %from.index = add i64 %from.row, %x
  %from = getelementptr inbounds i16, ptr %s, i64 %from.index
  %to.row = mul i64 %x, %dp
  %to.index = add i64 %to.row, %y
  %to = getelementptr inbounds i16, ptr %d, i64 %to.index
  %v = load i16, ptr %from
  store i16 %v, ptr %to
  br label %inner.end
inner.end:
  %inner.next = add nuw nsw i64 %y, 1
  %inner.again = icmp slt i64 %inner.next, %h
  br i1 %inner.again, label %inner, label %outer.end
outer.end:
  %outer.next = add nuw nsw i64 %x, 1
  %outer.again = icmp slt i64 %outer.next, %w
  br i1 %outer.again, label %outer, label %done
done:
  ret void
}

define void @words(ptr %d, ptr %s, i64 %w, i64 %h, i64 %dp, i64 %sp) {
entry:
  br label %outer
outer:
  %y = phi i64 [ 0, %entry ], [ %outer.next, %outer.end ]
  br label %inner
inner:
  %x = phi i64 [ 0, %outer ], [ %inner.next, %inner.end ]
  %from.row = mul i64 %y, %sp
  %from.index = add i64 %from.row, %x
  %from = getelementptr inbounds i32, ptr %s, i64 %from.index
  %to.row = mul i64 %x, %dp
  %to.index = add i64 %to.row, %y
  %to = getelementptr inbounds i32, ptr %d, i64 %to.index
  %v = load i32, ptr %from
  store i32 %v, ptr %to
  br label %inner.end
inner.end:
  %inner.next = add nuw nsw i64 %x, 1
  %inner.again = icmp slt i64 %inner.next, %w
  br i1 %inner.again, label %inner, label %outer.end
outer.end:
  %outer.next = add nuw nsw i64 %y, 1
  %outer.again = icmp slt i64 %outer.next, %h
  br i1 %outer.again, label %outer, label %done
done:
  ret void
}
