; RUN: llc -mtriple=powerpc64le < %s | FileCheck %s
define void @spin(ptr %p) {
entry:
  br label %l
l:
  %v = load volatile i1, ptr %p
  br i1 %v, label %l, label %x
x:
  ret void
}
