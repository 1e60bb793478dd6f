"""driver_steps.py STEP [ARGUMENT...]: uses the driver through ctypes, as frameworks do."""

import sys
from ctypes import CDLL, addressof, byref, c_int, c_uint64, c_void_p

PAGE = 2 << 20
PTX = """
.version 9.5
.target %s
.address_size 64
.visible .entry move(.param .u64 to, .param .u64 from) {
  .reg .u32 v, lane; .reg .u64 p, q;
  mov.u32 lane, %%tid.x;
  ld.param.u64 p, [to]; ld.param.u64 q, [from];
  mad.wide.u32 p, lane, 2097152, p; mad.wide.u32 q, lane, 2097152, q;
  %s
  ld.global.u32 v, [q]; st.global.u32 [p], v; ret;
}"""

driver = CDLL("/no/such/folder/libcuda.so")


def call(name, *arguments):
    words = [c_uint64(each) if isinstance(each, int) else each for each in arguments]
    return getattr(driver, name)(*words)


def make(name, *arguments):
    made = c_uint64()
    assert call(name, byref(made), *arguments) == 0, name
    return made.value


def load(target="sm_80", instruction=""):
    module = make("cuModuleLoadData", (PTX % (target, instruction)).encode())
    return module, make("cuModuleGetFunction", module, b"move")


def launch(
    kernel, to, source, threads=1, blocks=1, shared_bytes=0, name="cuLaunchKernel", stream=0
):
    values = c_uint64(to), c_uint64(source)
    pointers = (c_void_p * 2)(*map(addressof, values))
    return call(name, kernel, blocks, 1, 1, threads, 1, 1, shared_bytes, stream, pointers, 0)


def filled_word():
    word = make("cuMemAlloc_v2", 4)
    call("cuMemsetD32_v2", word, 1, 1)
    return word


def map_page(address, memory=None, access=3):
    memory = memory or make("cuMemCreate", PAGE, (c_int * 8)(1, 0, 1), 0)
    call("cuMemMap", address, PAGE, 0, memory, 0)
    call("cuMemSetAccess", address, PAGE, (c_int * 3)(1, 0, access), 1)
    return memory


def virtual_memory(middle):
    """Three threads touch three pages, of which the argument describes the middle one."""
    start = make("cuMemAddressReserve", 32 << 30, 0, 0, 0)
    first = map_page(start)
    call("cuMemsetD32_v2", start, 1, 1)
    map_page(start + 2 * PAGE)
    if middle != "absent":
        access = {"closed": 0, "read-only": 1}.get(middle, 3)
        map_page(start + PAGE, first if middle == "alias" else None, access)
    if middle == "unmapped":
        call("cuMemUnmap", start + PAGE, PAGE)
    for page in (1, 2) if middle == "written" else (2,):
        call("cuMemsetD32_v2", start + page * PAGE, 1, 1)
    result = make("cuMemAlloc_v2", 3 * PAGE)
    launch(load()[1], result, start, threads=3)
    for page in range(3):
        call("cuMemcpyDtoH_v2", byref(c_int()), result + page * PAGE, 4)


def unloaded():
    module, kernel = load()
    call("cuModuleUnload", module)
    launch(kernel, filled_word(), filled_word())


def default_stream(name):
    """The legacy stream waits for a blocking one, and a thread's own does not."""
    kernel, word, source = load()[1], filled_word(), filled_word()
    launch(kernel, word, source, stream=make("cuStreamCreate", 0))
    launch(kernel, source, word, name=name)


def shared_memory(size):
    kernel = load()[1]
    call("cuFuncSetAttribute", kernel, 8, int(size))
    launch(kernel, filled_word(), filled_word(), shared_bytes=int(size))


def instruction(target, text):
    launch(load(target, text)[1], filled_word(), filled_word())


def last_ticket(atomic):
    """Two blocks write a word each, and the one that draws the last ticket reads the other's."""
    text = f"""{{
      .reg .u32 block; .reg .u64 word; .reg .pred is_first;
      mov.u32 block, %ctaid.x; mad.wide.u32 word, block, 4, p; st.global.u32 [word], 1;
      membar.gl; {atomic} v, [q], 1; setp.eq.u32 is_first, v, 1; @is_first ret;
      xor.b32 block, block, 1; mad.wide.u32 word, block, 4, p; ld.global.u32 v, [word];
      st.global.u32 [p+8], v; ret;
    }}"""
    launch(load("sm_100", text)[1], make("cuMemAlloc_v2", 12), filled_word(), blocks=2)


def registers():
    print(make("cuFuncGetAttribute", 4, load()[1]))


def module_file(path):
    print(call("cuModuleLoad", byref(c_uint64()), path.encode()))


def lacking(library, name):
    print(getattr(CDLL(library), name)())


call("cuInit", 0)
call("cuCtxSetCurrent", make("cuDevicePrimaryCtxRetain", 0))
globals()[sys.argv[1]](*sys.argv[2:])
