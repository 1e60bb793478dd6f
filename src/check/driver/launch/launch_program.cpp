#include "check/driver/launch/launch_program.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <map>

#include "check/diag/libraries.hpp"
#include "check/driver/errors.hpp"
#include "check/driver/launch/launch_source.hpp"

namespace smemkit::driver {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLauncherHeader =
#include "launcher.inc"
    ;

// An extension's host code calls libraries that are not there. It never runs, so they may be
// missing.
const std::vector<std::string> kLauncherFlags = {
    "-Xcompiler", "-no-pie", "-ldl", "-Xlinker",
    "--unresolved-symbols=ignore-all,--wrap=__cudaLaunchKernel"};

// The launches run from the first initialiser of the last file, when CUDA has registered every
// kernel. They end the program, so the initialisers after them never run, and nor does a `main`.
constexpr std::string_view kStart = R"(
{}
[[maybe_unused]] static const int smemkit_ends_program = ({} ::std::exit(0), 0);
)";

void write_file(const fs::path& path, std::string_view text) {
  if (!(std::ofstream(path) << text << std::flush))
    throw CannotCheck(fmt::format("cannot write {}", path.string()));
}

std::string include(const fs::path& file) {
  return fmt::format("#include \"{}\"\n", file.string());
}

void replace_all(std::string& text, const std::string& old, const std::string& fresh) {
  for (size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += fresh.size())
    text.replace(at, old.size(), fresh);
}

bool lacks_main(std::string_view messages) {
  return messages.find("undefined reference to `main'") != std::string_view::npos ||
         messages.find("undefined reference to 'main'") != std::string_view::npos ||
         messages.find("undefined symbol: main\n") != std::string_view::npos;
}

class ProgramBuilder {
 public:
  // diag::is_system_header knows the folder's name, so that no report points into it.
  ProgramBuilder(const std::vector<std::string>& sources, Compiler& compiler)
      : sources_(sources), compiler_(compiler), folder_(compiler.scratch() / "smemkit-launcher") {
    fs::create_directory(folder_);
    for (const std::string& source : sources) files_.push_back(compiler.add_source(source));
  }

  fs::path around_main() {
    const Compilation result = compiler_.build(files_, {});
    if (!result.failed || !lacks_main(result.messages)) return compiler_.accept(result);
    find_kernels();
    throw advice_without_main(sources_, kernels_);
  }

  fs::path around(const std::vector<LaunchText>& launches) {
    find_kernels();
    std::vector<KernelChoice> choices;
    std::map<size_t, LaunchSource> additions;  // by source
    std::string declarations, calls;
    for (const LaunchText& launch : launches) {
      const std::string function = fmt::format("smemkit_launch_{}", choices.size());
      const fs::path label = label_of(choices.size());
      const KernelChoice& choice = choices.emplace_back(choose_kernel(launch, kernels_));
      const LaunchSource source = write_launch(launch, choice, function, label);
      additions[choice.fitting[0]->source].code += source.code;
      additions[choice.fitting[0]->source].element_types += source.element_types;
      declarations += fmt::format("void {}();\n", function);
      calls += function + "(),";
    }

    write_file(folder_ / "launcher.cuh", kLauncherHeader);
    std::vector<fs::path> files;
    for (size_t index = 0; index < files_.size(); ++index)
      if (!additions.contains(index) && !is_header_file(files_[index]))
        files.push_back(files_[index]);
    for (const auto& [index, addition] : additions) {
      const bool is_last = index == additions.rbegin()->first;
      files.push_back(
          wrap(index, is_last ? fmt::format(kStart, declarations, calls) : "", addition));
    }
    Compilation result = compiler_.build(files, kLauncherFlags);
    for (size_t index = 0; result.failed && index < launches.size(); ++index)
      if (const std::string why = complaint(result.messages, label_of(index)); !why.empty())
        throw misfit(launches[index], why, choices[index].overloads);
    for (size_t index = 0; index < launches.size(); ++index)
      replace_all(result.messages, label_of(index), "--launch");
    for (const auto& [index, addition] : additions)
      replace_all(result.messages, wrapper_of(index), files_[index]);
    return compiler_.accept(result);
  }

 private:
  fs::path label_of(size_t launch) const { return folder_ / fmt::format("launch{}.text", launch); }

  fs::path wrapper_of(size_t source) const { return folder_ / fmt::format("source{}.cu", source); }

  void find_kernels() {
    names_half_.resize(files_.size());
    for (size_t index = 0; index < files_.size(); ++index) {
      if (files_[index].extension() != ".cu" && !is_header_file(files_[index])) continue;
      const fs::path unit = folder_ / "scan.cu";
      write_file(unit, include(files_[index]));
      const std::string text = compiler_.preprocess(unit);
      names_half_[index] = text.find(" half;") != std::string::npos;
      for (Signature& signature : find_signatures(text)) add_kernel(std::move(signature), index);
    }
  }

  void add_kernel(Signature signature, size_t source) {
    Kernel kernel{.source = source,
                  .place = fmt::format("{}:{}", compiler_.staging().user_path(signature.file),
                                       signature.line),
                  .is_library = signature.file != files_[source] &&
                                !diag::libraries_of(signature.file).empty()};
    kernel.signature = std::move(signature);
    // Several sources may include one header.
    if (std::ranges::none_of(kernels_, [&](const Kernel& other) {
          return other.place == kernel.place && other.signature.text == kernel.signature.text;
        }))
      kernels_.push_back(std::move(kernel));
  }

  // A template's source need not include the types that it is launched with.
  fs::path wrap(size_t source, const std::string& start, const LaunchSource& addition) const {
    std::string text = include("launcher.cuh") + start + include(files_[source]);
    const auto names = [&](std::string_view word) {
      return addition.element_types.find(word) != std::string::npos;
    };
    if (names("half") && !names_half_[source]) text += include("cuda_fp16.h");
    if (names("nv_bfloat")) text += include("cuda_bf16.h");
    if (names("nv_fp8")) text += include("cuda_fp8.h");
    text += "#pragma nv_diag_error 2361  // a narrowing conversion\n";
    write_file(wrapper_of(source), text + addition.code);
    return wrapper_of(source);
  }

  // The first error, if it lies in the launch's own code or in a template of the launcher. nvcc
  // gives a place as `file(line)`, and the host's compiler as `file:line`.
  std::string complaint(const std::string& messages, const fs::path& label) const {
    constexpr std::string_view kError = ": error";
    const size_t error = messages.find(kError);
    if (error == std::string::npos) return {};
    const size_t start = messages.rfind('\n', error) + 1,
                 words = messages.find(": ", error + 1) + 2;
    const std::string diagnostic = messages.substr(start, messages.find("\n\n", start) - start);
    const size_t place = diagnostic.find(label);
    if (!diagnostic.starts_with(folder_.native()) || place == std::string::npos) return {};
    size_t line = 0;
    const size_t digits =
        place == 0 ? label.native().size() + 1 : diagnostic.rfind("line ", place) + 5;
    std::from_chars(diagnostic.data() + digits, diagnostic.data() + diagnostic.size(), line);
    const std::string what = messages.substr(words, messages.find('\n', words) - words);
    return line < 2 ? what : fmt::format("argument {}: {}", line - 1, what);
  }

  const std::vector<std::string>& sources_;
  Compiler& compiler_;
  fs::path folder_;
  std::vector<fs::path> files_;   // the sources, as the compiler gets them
  std::vector<bool> names_half_;  // whether each has a type `half` already
  std::vector<Kernel> kernels_;
};

}  // namespace

bool is_header_file(const fs::path& path) {
  constexpr const char* kExtensions[] = {".cuh", ".h", ".hpp"};
  return std::ranges::any_of(kExtensions, [extension = path.extension()](const char* known) {
    return strcasecmp(extension.c_str(), known) == 0;
  });
}

fs::path build_program(const std::vector<std::string>& sources,
                       const std::vector<LaunchText>& launches, Compiler& compiler) {
  ProgramBuilder builder(sources, compiler);
  return launches.empty() ? builder.around_main() : builder.around(launches);
}

}  // namespace smemkit::driver
