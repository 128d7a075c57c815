# nvcc runs through a generator: Meson's own CUDA support knows no C++20 before 1.4, and does not
# find the static runtime in every toolkit.

# Only nvcc knows where its toolkit is: the one on the PATH may be a script that starts another.
toolkit_includes = []
toolkit_libraries = []
foreach line : run_command(nvcc, '--dryrun', '-x', 'cu', '-E', '/dev/null', check: true).stderr().split('\n')
  if line.startswith('#$ INCLUDES=') or line.startswith('#$ LIBRARIES=')
    foreach flag : line.contains('"') ? line.split('"') : line.replace('=', ' ').split()
      if flag.startswith('-I')
        toolkit_includes += '-isystem' + flag.substring(2)
      elif flag.startswith('-L')
        toolkit_libraries += flag.substring(2)
      endif
    endforeach
  endif
endforeach
cuda_headers = declare_dependency(compile_args: toolkit_includes)
cuda_runtime = declare_dependency(dependencies: [
  cpp.find_library('cudart_static', dirs: toolkit_libraries),
  cpp.find_library('rt'),
  dependency('dl'),
  dependency('threads'),
])

architectures = get_option('gpu_architectures')
if architectures.length() == 0
  # Code for X.0 runs on every X.y, but not on Tegra: Jetson Orin and Thor need their own.
  wanted = ['75', '80', '90', '100', '110', '120']
  if host_machine.cpu_family() == 'aarch64'
    wanted += ['87', '101']
  endif
  known = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
  foreach architecture : wanted
    if ('sm_' + architecture) in known
      architectures += architecture
    endif
  endforeach
endif

nvcc_arguments = ['-std=c++20', '-O3', '--expt-relaxed-constexpr', '-ccbin', cpp.cmd_array()[-1],
                  '-Xcompiler=-fPIC,-Wall,-Wextra,-Wno-missing-field-initializers', '-Xfatbin=-compress-all',
                  '-I' + meson.project_source_root()]
oldest = architectures[0]
newest = architectures[0]
foreach architecture : architectures
  nvcc_arguments += '-gencode=arch=compute_@0@,code=sm_@0@'.format(architecture)
  oldest = architecture.version_compare('<' + oldest) ? architecture : oldest
  newest = architecture.version_compare('>' + newest) ? architecture : newest
endforeach
# A driver compiles PTX for any later card: the newest for those to come, the oldest for the rest.
foreach architecture : oldest == newest ? [newest] : [oldest, newest]
  nvcc_arguments += '-gencode=arch=compute_@0@,code=compute_@0@'.format(architecture)
endforeach
if get_option('debug')
  nvcc_arguments += '-lineinfo'
endif
if get_option('werror')
  nvcc_arguments += ['-Werror=all-warnings', '-Xcompiler=-Werror']
endif

ccache = find_program('ccache', required: false)
compile_cuda = generator(ccache.found() ? ccache : nvcc,
  arguments: (ccache.found() ? [nvcc.full_path()] : []) + nvcc_arguments +
             ['@EXTRA_ARGS@', '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  output: '@BASENAME@.cu.o',
  depfile: '@BASENAME@.cu.d',
)

kernel_sources += compile_cuda.process(
  'add.cu',
  'flip.cu',
  'mask.cu',
  'memory.cu',
  'overlay.cu',
  'patch_match.cu',
  'probe.cu',
  'reduce.cu',
  'render_scene.cu',
  'sgm.cu',
  'sharpen.cu',
  'shrink.cu',
  'side_queue.cu',
  'ssd.cu',
  'stereo_steps.cu',
  'textures.cu',
  'tiler.cu',
)
# For estimates and colours, division and roots within 2 ulp will do.
kernel_sources += compile_cuda.process('background.cu', 'recolour.cu', 'seam_steps.cu', 'warp.cu',
  extra_args: ['-prec-div=false', '-prec-sqrt=false', '-ftz=true'],
)
kernel_dependencies += cuda_runtime
