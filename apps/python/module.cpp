#include <libtune/api/device_options.hpp>
#include <libtune/api/kernel_options.hpp>
#include <libtune/api/search_options.hpp>
#include <libtune/api/stage_options.hpp>
#include <libtune/base/version.hpp>

#include <libtune/report/print_ranking.hpp>
#include <libtune/report/print_search.hpp>
#include <libtune/spec/kernel_record.hpp>
#include <libtune/tune.hpp>

#include "calls.hpp"
#include "shapes.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

namespace tune::python {
namespace {

std::vector<std::vector<Value>> rows_of(const std::vector<Config>& configs) {
  std::vector<std::vector<Value>> rows(configs.size());
  for (std::size_t i = 0; i < configs.size(); ++i) {
    for (std::size_t p = 0; p < configs[i].size(); ++p) rows[i].push_back(configs[i].value(p));
  }
  return rows;
}

// For each keyword, its name and its help.
std::vector<std::pair<std::string, std::string>> keywords_of(const api::Options& options) {
  std::vector<std::pair<std::string, std::string>> keywords;
  for (const api::Option* option : options) {
    if (reaches(*option, api::Interface::python)) keywords.emplace_back(option->name, option->help);
  }
  return keywords;
}

template <class Write>
nb::object answered(const api::Options& options, nb::handle arguments, nb::handle compiler,
                    const Write& write) {
  const api::Caller caller = python_caller(compiler);
  return recorded(arguments, [&](const Field& fields, RecordWriter& writer) {
    write(api::Request(options, fields, caller), writer);
  });
}

void bind_commands(nb::module_& m) {
  const nb::dict keywords;
  for (const api::Command* command :
       {&api::occupancy_command(), &api::rank_command(), &api::batch_command(),
        &api::explain_command(), &api::profile_command(), &api::validate_command(),
        &api::devices_command()}) {
    const std::string name(command->name);
    keywords[name.c_str()] = keywords_of(command->options);
    const auto run = [command](nb::handle arguments, nb::handle compiler) {
      return answered(command->options, arguments, compiler,
                      [&](const api::Request& request, RecordWriter& writer) {
                        command->run(request, {.record = &writer});
                      });
    };
    m.def(name.c_str(), run, nb::arg("request"), nb::arg("compiler") = nb::none());
  }
  keywords["search"] = keywords_of(api::search_options());
  keywords["space"] = keywords_of(api::space_command().options);
  m.attr("keywords") = keywords;
}

void bind_specs(nb::module_& m) {
  static const api::Options of_spec = api::joined({{&api::spec_option}, api::kernel_options()});
  static const api::Options of_portable = api::joined({of_spec, api::device_options()});
  m.attr("keywords")["spec"] = keywords_of(of_spec);
  m.attr("keywords")["portable"] = keywords_of(of_portable);
  m.def("spec", [](nb::handle arguments) {
    return answered(
        of_spec, arguments, nb::none(), [](const api::Request& request, RecordWriter& writer) {
          write_fields(writer, kernel_from_spec(request, request.at(api::spec_option), {}));
        });
  });
  m.def("portable", [](nb::handle arguments) {
    return answered(of_portable, arguments, nb::none(),
                    [](const api::Request& request, RecordWriter& writer) {
                      const Device device = device_of(request);
                      const Kernel kernel = kernel_of(request, device);
                      api::write_portable(writer, kernel, device);
                    });
  });
}

void bind_space(nb::module_& m) {
  nb::class_<Space>(m, "Space")
      .def(nb::new_([](nb::handle arguments) {
        return requested(api::space_command().options, arguments, nb::none(),
                         [](const api::Request& request) {
                           const NamedValues facts = request.has(api::device_option)
                                                         ? device_facts(device_of(request))
                                                         : NamedValues();
                           return Space(kernel_from_spec(request, request.at(api::spec_option),
                                                         facts, Sections::space_only)
                                            .space,
                                        facts, run_of(request));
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
      .def(nb::new_([](nb::handle arguments, nb::handle compiler) {
             return requested(
                 api::rank_command().options, arguments, compiler, [](const api::Request& request) {
                   const Device device = device_of(request);
                   const Kernel kernel = kernel_of(request, device);
                   return Ranker(kernel, device, rank_options_of(request, kernel, device));
                 });
           }),
           nb::arg("request"), nb::arg("compiler") = nb::none())
      .def("engine",
           [](const Ranker& ranker, nb::handle problem) {
             return recorded(problem, [&](const Field& values, RecordWriter& writer) {
               const EngineChoice choice = ranker.engine_for(values.named_values());
               writer.field("engine",
                            choice.engine == Engine::prepared ? "prepared" : "from_scratch");
               writer.field("reason", when(!choice.reason.empty(), choice.reason));
             });
           })
      .def("rank",
           [](const Ranker& ranker, nb::handle problem) {
             return recorded(problem, [&](const Field& values, RecordWriter& writer) {
               write_fields(writer, ranker.rank(values.named_values()));
             });
           })
      .def("picks",
           [](const Ranker& ranker, nb::handle problem, const nb::tuple& names) {
             const Document document = document_of(problem);
             const NamedValues values = Field(document, arguments_name).named_values();
             // Watching for Ctrl-C would take as long as the quick way does.
             std::optional<std::vector<Config>> configs = [&] {
               const nb::gil_scoped_release release;
               return ranker.ready_picks(values);
             }();
             if (!configs)
               configs = released(nb::none(), [&](const Field&) { return ranker.picks(values); });
             nb::list picks;
             for (const Config& config : *configs) {
               const nb::dict pick;
               for (std::size_t p = 0; p < config.size(); ++p) pick[names[p]] = config.value(p);
               picks.append(pick);
             }
             return picks;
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
      .def(nb::new_([](nb::handle arguments, nb::handle compiler) {
             return requested(
                 api::search_options(), arguments, compiler, [](const api::Request& request) {
                   if (wants_stored_runs(request))
                     throw Error("Python's searches have no store to start from");
                   const Device device = device_of(request);
                   const Kernel kernel = kernel_of(request, device);
                   return Search(kernel, device, search_options_of(request, kernel, device));
                 });
           }),
           nb::arg("request"), nb::arg("compiler") = nb::none())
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
  // A hook that a module holds is still alive when Python exits.
  nb::set_leak_warnings(false);
  m.def("set_compile_worker",
        [](std::vector<std::string> command) { compile_worker = std::move(command); });
  m.def("run_compile_worker", [](const std::string& job_file) {
    const std::string report = tune::run_compile_worker(job_file);
    return nb::bytes(report.data(), report.size());
  });
  bind_commands(m);
  bind_specs(m);
  bind_space(m);
  bind_ranker(m);
  bind_search(m);
  bind_shapes(m);
}
