#include <libtune/api/request.hpp>
#include <libtune/base/version.hpp>
#include <libtune/binary/compiled_kernel.hpp>
#include <libtune/measure/validate.hpp>
#include <libtune/report/print_ranking.hpp>
#include <libtune/report/print_search.hpp>
#include <libtune/report/print_validation.hpp>
#include <libtune/study/benchmark.hpp>
#include <libtune/tune.hpp>

#include "records.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

namespace tune::python {
namespace {

const std::string arguments_name = "arguments";
nb::handle record_type;

// Python notices a signal only on its main thread, and progress is reported from any.
class InterruptWatch {
 public:
  InterruptWatch() : watching_(gettid() == getpid()) {
    if (watching_) sigaction(SIGINT, nullptr, &pythons_);
    watching_ = watching_ && pythons_.sa_handler != SIG_DFL && pythons_.sa_handler != SIG_IGN &&
                (pythons_.sa_flags & SA_SIGINFO) == 0;
    if (!watching_) return;
    struct sigaction ours = pythons_;
    ours.sa_handler = [](int signal) { interrupted = true, pythons_.sa_handler(signal); };
    sigaction(SIGINT, &ours, nullptr);
  }
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;
  ~InterruptWatch() {
    if (watching_) sigaction(SIGINT, &pythons_, nullptr), interrupted = false;
  }

  static inline std::atomic<bool> interrupted = false;

 private:
  static inline struct sigaction pythons_{};
  bool watching_;
};

RequestRules rules_of(int threads) {
  return {.may_read_files = true, .run = {.threads = threads, .on_progress = [](const Progress&) {
                                            return !InterruptWatch::interrupted;
                                          }}};
}

// Calls `job` with the arguments, and without the GIL.
template <class Job>
auto released(nb::handle arguments, const Job& job) try {
  const Document document = document_of(arguments);
  const InterruptWatch watch;
  const nb::gil_scoped_release release;
  return job(Field(document, arguments_name));
} catch (const Cancelled&) {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  throw;
}

template <class Write>
nb::object recorded(nb::handle arguments, const Write& write) {
  return nb::steal(released(arguments, [&](const Field& request) {
    ObjectWriter writer(record_type);
    write(request, writer);
    return writer.release();
  }));
}

std::vector<std::vector<Value>> rows_of(const std::vector<Config>& configs) {
  std::vector<std::vector<Value>> rows(configs.size());
  for (std::size_t i = 0; i < configs.size(); ++i) {
    for (std::size_t p = 0; p < configs[i].size(); ++p) rows[i].push_back(configs[i].value(p));
  }
  return rows;
}

void answer_validate(const Field& request, const RequestRules& rules, RecordWriter& writer) {
  const Device device = device_in(request, rules);
  std::vector<std::string> notices;
  const auto problems =
      load_measured(kernel_in(request, rules), device_facts(device), request.at("measured").text(),
                    [&](const std::string& text) { notices.push_back(text); });
  write_fields(writer, validate(problems, device, {.run = rules.run}));
  writer.field("notices", notices);
}

void bind_answers(nb::module_& m) {
  using Answer = void (*)(const Field&, const RequestRules&, RecordWriter&);
  const std::initializer_list<std::pair<const char*, Answer>> answers{
      {"occupancy", answer_occupancy},
      {"rank", answer_rank},
      {"batch", answer_batch},
      {"explain", answer_explain},
      {"validate", answer_validate},
      {"devices", answer_devices},
      {"spec", [](const Field& request, const RequestRules& rules,
                  RecordWriter& writer) { write_fields(writer, kernel_in(request, rules)); }},
      {"portable", [](const Field& request, const RequestRules& rules, RecordWriter& writer) {
         write_request(writer, kernel_in(request, rules), device_in(request, rules));
       }}};
  for (const auto& entry : answers) {
    m.def(entry.first, [answer = entry.second](nb::handle arguments, int threads) {
      return recorded(arguments, [&](const Field& request, RecordWriter& writer) {
        answer(request, rules_of(threads), writer);
      });
    });
  }
}

void bind_space(nb::module_& m) {
  nb::class_<Space>(m, "Space")
      .def(nb::new_([](nb::handle arguments, int threads) {
        return released(arguments, [&](const Field& request) {
          const RequestRules rules = rules_of(threads);
          return Space(
              kernel_in(request, rules).space,
              request.find("device") ? device_facts(device_in(request, rules)) : NamedValues(),
              rules.run);
        });
      }))
      .def("axes",
           [](const Space& space) {
             std::vector<std::pair<std::string, std::vector<Value>>> axes;
             for (const Axis& axis : space.axes()) axes.emplace_back(axis.name, axis.values);
             return axes;
           })
      .def("count",
           [](const Space& space) {
             return released(nb::none(), [&](const Field&) { return to_string(space.count()); });
           })
      .def("sample",
           [](const Space& space, std::size_t size, std::uint64_t seed) {
             return released(nb::none(),
                             [&](const Field&) { return rows_of(space.sample(size, seed)); });
           })
      .def("between",
           [](const Space& space, std::uint64_t first, std::uint64_t end) {
             std::vector<Count> positions;
             while (first < end) positions.emplace_back(first++);
             return released(nb::none(),
                             [&](const Field&) { return rows_of(space.at(positions)); });
           })
      .def("indices", [](const Space& space) {
        auto* listing =
            new Listing(released(nb::none(), [&](const Field&) { return space.list(); }));
        const nb::capsule owner(listing,
                                [](void* held) noexcept { delete static_cast<Listing*>(held); });
        nb::list columns;
        for (IndexList& column : listing->columns) {
          std::visit(
              [&]<class Index>(std::vector<Index>& indices) {
                columns.append(
                    nb::ndarray<nb::numpy, Index>(indices.data(), {listing->rows}, owner));
              },
              column);
        }
        return columns;
      });
}

void bind_ranker(nb::module_& m) {
  nb::class_<Ranker>(m, "Ranker")
      .def(nb::new_([](nb::handle arguments, int threads) {
        return released(arguments, [&](const Field& request) {
          const RequestRules rules = rules_of(threads);
          const Kernel kernel = kernel_in(request, rules);
          return Ranker(kernel, device_in(request, rules), rank_options_in(request, rules, kernel));
        });
      }))
      .def("rank",
           [](const Ranker& ranker, nb::handle problem) {
             return recorded(problem, [&](const Field& values, RecordWriter& writer) {
               write_fields(writer, ranker.rank(values.named_values()));
             });
           })
      .def("picks",
           [](const Ranker& ranker, nb::handle problem) {
             return released(problem, [&](const Field& values) {
               std::vector<Config> configs;
               for (Candidate& result : ranker.rank(values.named_values()).results)
                 configs.push_back(std::move(result.config));
               return rows_of(configs);
             });
           })
      .def("names", [](const Ranker& ranker) {
        std::vector<std::string> names;
        for (const Parameter& parameter : ranker.kernel().space.parameters)
          names.push_back(parameter.name);
        return names;
      });
}

void bind_search(nb::module_& m) {
  nb::class_<Search>(m, "Search")
      .def(nb::new_([](nb::handle arguments, const std::vector<std::string>& files, int threads) {
        return released(arguments, [&](const Field& request) {
          const RequestRules rules = rules_of(threads);
          std::vector<std::vector<Trial>> runs;
          for (const std::string& file : files) {
            std::ranges::move(recorded_runs(file, kernel_in(request, rules),
                                            device_in(request, rules), [](const std::string&) {}),
                              std::back_inserter(runs));
          }
          return search_in(request, rules, std::move(runs));
        });
      }))
      .def("ask",
           [](Search& search, std::size_t count) {
             return recorded(nb::none(), [&](const Field&, RecordWriter& writer) {
               std::vector<NamedValues> candidates;
               for (const Config& config : search.ask(count))
                 candidates.push_back(config.named_values());
               writer.field("candidates", candidates);
             });
           })
      .def("tell",
           [](Search& search, nb::handle trial) {
             return released(trial,
                             [&](const Field& record) { return search.tell(trial_from(record)); });
           })
      .def("next_to_confirm",
           [](const Search& search) {
             return recorded(nb::none(), [&](const Field&, RecordWriter& writer) {
               const std::optional<Config> next = search.next_to_confirm();
               writer.field("config", next ? std::optional(next->named_values()) : std::nullopt);
             });
           })
      .def("tell_repeat",
           [](Search& search, nb::handle trial) {
             released(trial, [&](const Field& record) {
               const Trial repeat = trial_from(record);
               search.tell_repeat(repeat.config, repeat.time_ms);
             });
           })
      .def("report", [](const Search& search) {
        return recorded(nb::none(), [&](const Field&, RecordWriter& writer) {
          write_fields(writer, search.report());
        });
      });
}

}  // namespace
}  // namespace tune::python

NB_MODULE(_core, m) {
  using namespace tune::python;
  const nb::module_ records = nb::module_::import_("libtune._records");
  record_type = records.attr("Record").inc_ref();
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const tune::Error& error) {
          PyErr_SetString(static_cast<PyObject*>(type), error.what());
        }
      },
      nb::object(records.attr("Error")).release().ptr());
  m.attr("version") = std::string(tune::version());
  m.def("cubin_registers", [](const nb::bytes& cubin) {
    return tune::parse_cubin({cubin.c_str(), cubin.size()}, "cubin").at(0).registers;
  });
  bind_answers(m);
  bind_space(m);
  bind_ranker(m);
  bind_search(m);
}
