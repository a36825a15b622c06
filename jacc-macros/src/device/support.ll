; What every kernel's skeleton shares.

declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.tid.z()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
declare i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
declare i32 @llvm.nvvm.read.ptx.sreg.nctaid.y()
declare i32 @llvm.nvvm.read.ptx.sreg.nctaid.z()
declare i32 @llvm.nvvm.read.ptx.sreg.laneid()
declare i32 @llvm.nvvm.shfl.sync.down.i32(i32, i32, i32, i32)
declare void @llvm.nvvm.barrier0()
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

; Stands for the entry's third parameter, until everything has been inlined.
declare ptr @jacc.failure_record() nounwind

; Records a failure, unless another thread has.
define linkonce_odr void @jacc.fail(i64 %number, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g) alwaysinline {
  %record = call ptr @jacc.failure_record()
  %claim = cmpxchg ptr %record, i64 0, i64 %number monotonic monotonic
  %first = extractvalue { i64, i1 } %claim, 1
  br i1 %first, label %write, label %done
write:
  %v0 = insertvalue [7 x i64] poison, i64 %a, 0
  %v1 = insertvalue [7 x i64] %v0, i64 %b, 1
  %v2 = insertvalue [7 x i64] %v1, i64 %c, 2
  %v3 = insertvalue [7 x i64] %v2, i64 %d, 3
  %v4 = insertvalue [7 x i64] %v3, i64 %e, 4
  %v5 = insertvalue [7 x i64] %v4, i64 %f, 5
  %v6 = insertvalue [7 x i64] %v5, i64 %g, 6
  %values = getelementptr i64, ptr %record, i64 1
  store [7 x i64] %v6, ptr %values, align 8
  br label %done
done:
  ret void
}

; major * count + minor
define internal i64 @jacc.index(i32 %major, i32 %count, i32 %minor) alwaysinline {
  %wide.major = zext i32 %major to i64
  %wide.count = zext i32 %count to i64
  %wide.minor = zext i32 %minor to i64
  %scaled = mul nuw nsw i64 %wide.major, %wide.count
  %index = add nuw nsw i64 %scaled, %wide.minor
  ret i64 %index
}

; Calls a kernel's `thread` with this thread's place in the grid.
define internal void @jacc.run(ptr %thread, ptr %parameters, ptr %partial) alwaysinline {
  %tid.x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %tid.y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %tid.z = call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
  %ntid.x = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %ntid.y = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  %ntid.z = call i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
  %ctaid.x = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %ctaid.y = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %ctaid.z = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
  %nctaid.x = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  %nctaid.y = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.y()
  %nctaid.z = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.z()
  %x = call i64 @jacc.index(i32 %ctaid.x, i32 %ntid.x, i32 %tid.x)
  %y = call i64 @jacc.index(i32 %ctaid.y, i32 %ntid.y, i32 %tid.y)
  %z = call i64 @jacc.index(i32 %ctaid.z, i32 %ntid.z, i32 %tid.z)
  %width = call i64 @jacc.index(i32 %nctaid.x, i32 %ntid.x, i32 0)
  %height = call i64 @jacc.index(i32 %nctaid.y, i32 %ntid.y, i32 0)
  %depth = call i64 @jacc.index(i32 %nctaid.z, i32 %ntid.z, i32 0)
  call void %thread(ptr %parameters, ptr %partial, i64 %x, i64 %y, i64 %z, i64 %width, i64 %height, i64 %depth)
  ret void
}

; Leaves in the first of each %lanes lanes the combination of their %partial, in their order: only
; neighbouring runs are combined, the earlier on the left. Both buffers hold %words 32-bit words.
define internal void @jacc.reduce_warp(ptr %combine, ptr %partial, ptr %other, i64 %words, i32 %lanes) alwaysinline convergent {
entry:
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  br label %round
round:
  %distance = phi i32 [ 1, %entry ], [ %double, %folded ]
  %within = icmp ult i32 %distance, %lanes
  br i1 %within, label %shuffle, label %done
shuffle:
  %word = phi i64 [ 0, %round ], [ %next, %shuffle ]
  %from = getelementptr i32, ptr %partial, i64 %word
  %to = getelementptr i32, ptr %other, i64 %word
  %loaded = load i32, ptr %from
  %mine = freeze i32 %loaded
  %theirs = call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %mine, i32 %distance, i32 31)
  store i32 %theirs, ptr %to
  %next = add i64 %word, 1
  %more = icmp ult i64 %next, %words
  br i1 %more, label %shuffle, label %choose
choose:
  ; The other lanes would combine values that do not belong together, which might panic.
  %double = shl i32 %distance, 1
  %mask = sub i32 %double, 1
  %place = and i32 %lane, %mask
  %starts.run = icmp eq i32 %place, 0
  br i1 %starts.run, label %fold, label %folded
fold:
  call void %combine(ptr %partial, ptr %other)
  br label %folded
folded:
  %again = icmp ult i32 %double, 32
  br i1 %again, label %round, label %done
done:
  ret void
}

; Combines the block's partial results, in a fixed order. Returns the block's number in its first
; thread, whose %partial then holds the total, and -1 in the others. %shared has room for each warp's.
define internal i64 @jacc.reduce_block(ptr %combine, ptr %partial, ptr %other, i64 %words, ptr %shared) alwaysinline convergent {
entry:
  call void @jacc.reduce_warp(ptr %combine, ptr %partial, ptr %other, i64 %words, i32 32)
  %bytes = shl i64 %words, 2
  %tid.x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %tid.y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %tid.z = call i32 @llvm.nvvm.read.ptx.sreg.tid.z()
  %ntid.x = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %ntid.y = call i32 @llvm.nvvm.read.ptx.sreg.ntid.y()
  %ntid.z = call i32 @llvm.nvvm.read.ptx.sreg.ntid.z()
  %plane = mul i32 %tid.z, %ntid.y
  %row = add i32 %plane, %tid.y
  %thread = call i64 @jacc.index(i32 %row, i32 %ntid.x, i32 %tid.x)
  %lane = and i64 %thread, 31
  %leads = icmp eq i64 %lane, 0
  br i1 %leads, label %publish, label %meet
publish:
  %warp = lshr i64 %thread, 5
  %own.offset = mul i64 %warp, %bytes
  %own.slot = getelementptr i8, ptr %shared, i64 %own.offset
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %own.slot, ptr align 4 %partial, i64 %bytes, i1 false)
  br label %meet
meet:
  call void @llvm.nvvm.barrier0()
  %rows = mul i32 %ntid.z, %ntid.y
  %threads = call i64 @jacc.index(i32 %rows, i32 %ntid.x, i32 0)
  %warps = lshr i64 %threads, 5
  %first = icmp eq i64 %thread, 0
  br i1 %first, label %test, label %idle
test:
  %next = phi i64 [ 1, %meet ], [ %after, %fold ]
  %more = icmp ult i64 %next, %warps
  br i1 %more, label %fold, label %done
fold:
  %offset = mul i64 %next, %bytes
  %slot = getelementptr i8, ptr %shared, i64 %offset
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %other, ptr align 4 %slot, i64 %bytes, i1 false)
  call void %combine(ptr %partial, ptr %other)
  %after = add i64 %next, 1
  br label %test, !llvm.loop !0
done:
  %ctaid.x = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %ctaid.y = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %ctaid.z = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.z()
  %nctaid.x = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  %nctaid.y = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.y()
  %block.plane = mul i32 %ctaid.z, %nctaid.y
  %block.row = add i32 %block.plane, %ctaid.y
  %block = call i64 @jacc.index(i32 %block.row, i32 %nctaid.x, i32 %ctaid.x)
  ret i64 %block
idle:
  ret i64 -1
}

; Comparing arrays of integers calls these.
define linkonce_odr i32 @memcmp(ptr %a, ptr %b, i64 %len) alwaysinline {
entry:
  br label %test
test:
  %at = phi i64 [ 0, %entry ], [ %next, %compare ]
  %more = icmp ult i64 %at, %len
  br i1 %more, label %compare, label %done
compare:
  %left.at = getelementptr i8, ptr %a, i64 %at
  %right.at = getelementptr i8, ptr %b, i64 %at
  %left = load i8, ptr %left.at
  %right = load i8, ptr %right.at
  %wide.left = zext i8 %left to i32
  %wide.right = zext i8 %right to i32
  %difference = sub i32 %wide.left, %wide.right
  %next = add i64 %at, 1
  %same = icmp eq i32 %difference, 0
  br i1 %same, label %test, label %done
done:
  %order = phi i32 [ 0, %test ], [ %difference, %compare ]
  ret i32 %order
}

define linkonce_odr i32 @bcmp(ptr %a, ptr %b, i64 %len) alwaysinline {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 %len)
  ret i32 %order
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
