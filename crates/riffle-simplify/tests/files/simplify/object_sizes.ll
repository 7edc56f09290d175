; The checks of `_FORTIFY_SOURCE` see the heap, choices of objects and, if they may, sizes at run time.
; riffle compile -O3 --emit ir -o -
; expect: @on_the_heap
; expect: ret i64 21
; expect: @larger_of_two
; expect: ret i64 8
; expect: @at_run_time
; expect: @llvm.usub.sat.i64(i64 %bytes, i64 %used)
; expect: @not_at_run_time
; expect: ret i64 -1
; riffle check

declare ptr @calloc(i64, i64)

define i64 @on_the_heap() {
  %start = call ptr @calloc(i64 3, i64 8) allocsize(0, 1)
  %inside = getelementptr i8, ptr %start, i64 3
  %size = call i64 @llvm.objectsize(ptr %inside, i1 false, i1 true, i1 false)
  ret i64 %size
}

define i64 @larger_of_two(i1 %which) {
  %small = alloca [4 x i8]
  %large = alloca [8 x i8]
  %either = select i1 %which, ptr %small, ptr %large
  %size = call i64 @llvm.objectsize(ptr %either, i1 false, i1 true, i1 false)
  ret i64 %size
}

define i64 @at_run_time(i64 %bytes, i64 %used) {
  %start = alloca i8, i64 %bytes
  %inside = getelementptr inbounds i8, ptr %start, i64 %used
  %size = call i64 @llvm.objectsize(ptr %inside, i1 false, i1 true, i1 true)
  ret i64 %size
}

define i64 @not_at_run_time(i64 %bytes) {
  %start = alloca i8, i64 %bytes
  %size = call i64 @llvm.objectsize(ptr %start, i1 false, i1 true, i1 false)
  ret i64 %size
}
