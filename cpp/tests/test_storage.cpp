#include <filesystem>
#include <functional>
#include <thread>

#include "kendall_ext/classifier.hpp"
#include "kendall_ext/model_file.hpp"
#include "kendall_ext/session.hpp"
#include "testing.hpp"

namespace testing {
namespace {

using namespace kendall_ext;

void for_each_value(Value& value, const std::function<void(Value&)>& visit) {
  visit(value);
  if (auto* list = std::get_if<List>(&value.data)) {
    for (Value& item : *list) for_each_value(item, visit);
  }
  if (auto* object = std::get_if<Object>(&value.data)) {
    for (Value& field : object->values) for_each_value(field, visit);
  }
}

/// Replaces each value in turn, in files whose checksums are right.
void nonsense_is_refused_or_harmless(const std::filesystem::path& path, ShapesView shapes) {
  Value root = read_model_file(path);
  int refused = 0;
  for_each_value(root, [&](Value& value) {
    const Value original = value;
    for (const Value& nonsense :
         {Value{}, Value{std::int64_t{-3}}, Value{Array<double>{{1, 2, 1}, {0, 1}}},
          Value{Array<std::int64_t>{{3}, {INT64_MAX, -1, 2}}}}) {
      value = nonsense;
      write_model_file(path, root);
      refused += refuses("", [&] { (void)Classifier(path).predict(shapes); }) ? 1 : 0;
    }
    value = original;
  });
  CHECK(refused > 40);
}

/// A caller sizes its buffers by k() and m().
void a_false_layout_is_refused(const std::filesystem::path& path) {
  const Value root = read_model_file(path);
  for (const std::string name : {"n_landmarks_", "n_dim_"}) {
    for (const std::int64_t size : {std::int64_t{-3}, std::int64_t{4}, std::int64_t{INT64_MAX}}) {
      Value changed = root;
      for_each_value(changed, [&](Value& value) {
        auto* object = std::get_if<Object>(&value.data);
        if (object == nullptr || object->find(name) == nullptr) return;
        object->values[std::ranges::find(object->names, name) - object->names.begin()] = {size};
      });
      write_model_file(path, changed);
      CHECK(refuses(name, [&] { (void)Classifier(path); }));
    }
  }
  write_model_file(path, root);
}

/// Sessions on several threads share a model, outlive its name and answer as a batch does.
void sessions_answer_as_a_batch(const std::filesystem::path& path, ShapesView shapes) {
  std::vector<Session> sessions;
  std::vector<double> expected(shapes.n * 3);
  {
    const Classifier model(path);
    CHECK(model.n_scores() == 3 && !model.has_probabilities() && !model.has_typicality());
    CHECK(!model.takes_gaps() && model.clip_length() == 0);
    CHECK(
        refuses("no probabilities", [&] { model.evaluate(shapes, {.probabilities = expected}); }));
    CHECK(refuses("scores has", [&] { model.evaluate(shapes.slice(0, 1), {.scores = expected}); }));
    model.evaluate(shapes, {.scores = expected});
    sessions.emplace_back(model);
    sessions.emplace_back(model);
  }
  const auto run = [&](Session& session, std::vector<double>& scores) {
    for (Index i = 0; i < shapes.n; ++i) {
      const Answer answer = session.answer(std::span(shapes[i], shapes[i + 1]));
      scores.insert(scores.end(), answer.scores.begin(), answer.scores.end());
    }
  };
  std::vector<double> first;
  std::vector<double> second;
  std::thread other([&] { run(sessions[1], second); });
  run(sessions[0], first);
  other.join();
  CHECK(first == expected && second == expected);

  Session& session = sessions[0];
  CHECK(refuses("The frame has 3 values", [&] { session.push(std::span(shapes[0], 3)); }));
  CHECK(session.answer().status == Status::answered);
  session.reset();
  CHECK(session.answer().status == Status::too_few_landmarks);
}

}  // namespace

void test_storage() {
  // No code page of Windows has all the letters of this name.
  std::filesystem::path path = std::filesystem::temp_directory_path() / u8"api-é雄ж-";
  path += std::to_string(std::random_device()());
  const Sample sample(60, 5, 3, 3);
  const std::vector<std::string> names{"a", "b", "ç"};
  const SvcOptions options{.kernel = {.type = KernelType::polynomial}, .class_weight = {1, 2, 1}};
  const SvcFit fit = fit_svc(sample.view(), sample.labels, 3, options);
  save_svc(path, fit, sample.view(), options, names);
  const Classifier loaded(path);
  CHECK(loaded.classes() == names && loaded.k() == 5 && loaded.m() == 3);
  CHECK(loaded.predict(sample.view()) == fit.model(sample.view()).predict(sample.view()));

  sessions_answer_as_a_batch(path, sample.view());
  a_false_layout_is_refused(path);
  nonsense_is_refused_or_harmless(path, sample.view().slice(0, 2));
  std::filesystem::resize_file(path, 100);
  CHECK(refuses("truncated", [&] { (void)Classifier(path); }));
  CHECK(refuses("api-é雄ж-", [&] { (void)Classifier(path); }));
  std::filesystem::remove(path);
}

}  // namespace testing
