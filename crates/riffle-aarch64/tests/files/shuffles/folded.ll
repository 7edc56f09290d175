; Shuffles that vanish into a load, a table look-up or each other.
; riffle llc
; expect: replicated:
; expect: ld1r
; expect: window:
; expect: [x0, #4]
; expect: slid:
; expect: ldur q0, [x0, #4]
; expect: written_between:
; expect: wzr
; expect: variable:
; expect: tbl v0.8b
; reject: umov
; riffle cost
; expect: 'repeated_part'
; expect: CodeSize:1
; riffle check --passes=vector-combine
; call: written_between([1, 2, 3, 4, 5]) -> <2, 3, 4, 5>, %0 = [1, 0, 3, 4, 5]

define <8 x i32> @replicated(ptr %p) {
  %all = load <4 x i32>, ptr %p, align 4
  %r = shufflevector <4 x i32> %all, <4 x i32> poison, <8 x i32> <i32 2, i32 2, i32 2, i32 2, i32 2, i32 2, i32 2, i32 2>
  ret <8 x i32> %r
}

define <4 x i32> @window(ptr %p) {
  %all = load <8 x i32>, ptr %p, align 4
  %r = shufflevector <8 x i32> %all, <8 x i32> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 4>
  ret <4 x i32> %r
}

define <4 x i32> @slid(ptr %p) {
  %first = load <4 x i32>, ptr %p, align 4
  %q = getelementptr i32, ptr %p, i64 4
  %last = load i32, ptr %q, align 4
  %moved = shufflevector <4 x i32> %first, <4 x i32> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 poison>
  %r = insertelement <4 x i32> %moved, i32 %last, i64 3
  ret <4 x i32> %r
}

define <4 x i32> @written_between(ptr %p) {
  %first = load <4 x i32>, ptr %p, align 4
  %second = getelementptr i32, ptr %p, i64 1
  store i32 0, ptr %second, align 4
  %q = getelementptr i32, ptr %p, i64 4
  %last = load i32, ptr %q, align 4
  %moved = shufflevector <4 x i32> %first, <4 x i32> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 poison>
  %r = insertelement <4 x i32> %moved, i32 %last, i64 3
  ret <4 x i32> %r
}

define <8 x i8> @variable(<8 x i8> %table, <8 x i8> %any) {
  %indices = and <8 x i8> %any, splat (i8 7)
  %i0 = extractelement <8 x i8> %indices, i64 0
  %b0 = extractelement <8 x i8> %table, i8 %i0
  %v0 = insertelement <8 x i8> poison, i8 %b0, i64 0
  %i1 = extractelement <8 x i8> %indices, i64 1
  %b1 = extractelement <8 x i8> %table, i8 %i1
  %v1 = insertelement <8 x i8> %v0, i8 %b1, i64 1
  %i2 = extractelement <8 x i8> %indices, i64 2
  %b2 = extractelement <8 x i8> %table, i8 %i2
  %v2 = insertelement <8 x i8> %v1, i8 %b2, i64 2
  %i3 = extractelement <8 x i8> %indices, i64 3
  %b3 = extractelement <8 x i8> %table, i8 %i3
  %v3 = insertelement <8 x i8> %v2, i8 %b3, i64 3
  %i4 = extractelement <8 x i8> %indices, i64 4
  %b4 = extractelement <8 x i8> %table, i8 %i4
  %v4 = insertelement <8 x i8> %v3, i8 %b4, i64 4
  %i5 = extractelement <8 x i8> %indices, i64 5
  %b5 = extractelement <8 x i8> %table, i8 %i5
  %v5 = insertelement <8 x i8> %v4, i8 %b5, i64 5
  %i6 = extractelement <8 x i8> %indices, i64 6
  %b6 = extractelement <8 x i8> %table, i8 %i6
  %v6 = insertelement <8 x i8> %v5, i8 %b6, i64 6
  %i7 = extractelement <8 x i8> %indices, i64 7
  %b7 = extractelement <8 x i8> %table, i8 %i7
  %v7 = insertelement <8 x i8> %v6, i8 %b7, i64 7
  ret <8 x i8> %v7
}

define <16 x i32> @repeated_part(<16 x i32> %a) {
  %r = shufflevector <16 x i32> %a, <16 x i32> poison, <16 x i32> zeroinitializer
  ret <16 x i32> %r
}
