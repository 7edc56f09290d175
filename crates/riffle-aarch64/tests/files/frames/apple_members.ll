; On Apple's stack, each small member of an aggregate takes four bytes.
; riffle llc -mtriple=arm64-apple-macosx
; expect: [sp, #8]

define i8 @after_a_pair([8 x i64] %registers, { i8, i8 } %pair, i8 %next) {
  ret i8 %next
}
