#include "core/runtime/unwinder.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

namespace seamline {
namespace {

/// A program or a library as the loader has mapped it. The ELF specification has the fields.
class LoadedObject {
 public:
  explicit LoadedObject(const dl_phdr_info& info)
      : base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {
    for (const auto& segment : segments_) {
      if (segment.p_type != PT_DYNAMIC) continue;
      dynamic_ = {reinterpret_cast<const ElfW(Dyn)*>(base_ + segment.p_vaddr),
                  segment.p_memsz / sizeof(ElfW(Dyn))};
    }
  }

  [[nodiscard]] bool holds(const void* address, ElfW(Word) segment_type = PT_LOAD) const {
    return std::ranges::any_of(segments_, [&](const auto& segment) {
      return segment.p_type == segment_type &&
             reinterpret_cast<std::uintptr_t>(address) - base_ - segment.p_vaddr < segment.p_memsz;
    });
  }

  [[nodiscard]] bool needs(const LoadedObject& other) const {
    return other.value(DT_SONAME) != 0 && std::ranges::any_of(dynamic_, [&](const auto& entry) {
             return entry.d_tag == DT_NEEDED &&
                    text(entry.d_un.d_val) == other.text(other.value(DT_SONAME));
           });
  }

  /// Where the object keeps the address of a symbol that it imports; null if it does not.
  [[nodiscard]] void** import(std::string_view name) const {
    if (value(DT_RELA) == 0) return nullptr;
    for (const auto& [start, size] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
      for (const auto& entry :
           std::span(table<Elf64_Rela>(start), value(size) / sizeof(Elf64_Rela))) {
        if (text(table<Elf64_Sym>(DT_SYMTAB)[ELF64_R_SYM(entry.r_info)].st_name) == name) {
          return reinterpret_cast<void**>(base_ + entry.r_offset);
        }
      }
    }
    return nullptr;
  }

  void rebind(void** import, void* address) const {
    const auto page_size = static_cast<std::uintptr_t>(getpagesize());
    auto* page = reinterpret_cast<char*>(reinterpret_cast<std::uintptr_t>(import) & -page_size);
    // The loader seals only the pages that the segment fills to their end.
    const bool sealed = holds(page + page_size - 1, PT_GNU_RELRO);
    if (sealed && mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0) return;
    *import = address;
    if (sealed) mprotect(page, page_size, PROT_READ);
  }

 private:
  [[nodiscard]] std::uintptr_t value(int tag) const {
    const auto entry = std::ranges::find(dynamic_, tag, &ElfW(Dyn)::d_tag);
    return entry != dynamic_.end() ? entry->d_un.d_val : 0;
  }

  /// The loader adds the base to these addresses only where it can write to them.
  template <class Entry>
  [[nodiscard]] const Entry* table(int tag) const {
    return reinterpret_cast<const Entry*>(value(tag) + (value(tag) < base_ ? base_ : 0));
  }

  [[nodiscard]] std::string_view text(std::size_t offset) const {
    return table<char>(DT_STRTAB) + offset;
  }

  std::uintptr_t base_;
  std::span<const ElfW(Phdr)> segments_;
  std::span<const ElfW(Dyn)> dynamic_;
};

/// Calls visit() for each. The loader unmaps none of them meanwhile.
template <class Visit>
void for_each_loaded_object(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
        (*static_cast<Visit*>(data))(LoadedObject(*info));
        return 0;
      },
      &visit);
}

/// The _Unwind_Resume of the unwinder that the C++ runtime reads its frames with; null if unknown.
void* resume_of_runtime(const LoadedObject& seamline) {
  // The runtime may be bound lazily. This exception passes no destructor, so it is safe.
  try {
    throw std::exception();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
  void* function = nullptr;
  for_each_loaded_object([&](const LoadedObject& object) {
    if (!seamline.needs(object) || object.import("__gxx_personality_v0") == nullptr) return;
    if (void** import = object.import("_Unwind_GetLanguageSpecificData")) function = *import;
  });
  Dl_info unwinder{};
  if (dladdr(function, &unwinder) == 0) return nullptr;
  // Never closed, since its address is handed out.
  void* library = dlopen(unwinder.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  return library != nullptr ? dlsym(library, "_Unwind_Resume") : nullptr;
}

[[gnu::constructor]] void share_unwinder_on_load() { share_unwinder(); }

}  // namespace

void share_unwinder() {
  std::optional<LoadedObject> seamline;
  const auto* own_code = reinterpret_cast<const void*>(&share_unwinder_on_load);
  for_each_loaded_object([&](const LoadedObject& object) {
    if (object.holds(own_code)) seamline = object;
  });
  void* resume = seamline ? resume_of_runtime(*seamline) : nullptr;
  if (resume == nullptr) return;
  for_each_loaded_object([&](const LoadedObject& object) {
    if (!object.holds(own_code) && !seamline->needs(object) && !object.needs(*seamline)) return;
    if (object.import("__gxx_personality_v0") == nullptr) return;
    void** import = object.import("_Unwind_Resume");
    if (import != nullptr && *import != resume) object.rebind(import, resume);
  });
}

}  // namespace seamline
